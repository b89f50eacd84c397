import { kind } from './kinds.ts';
import { setting } from './setting.ts';

export const grainSettings = {
  grains: setting(kind.mapping, new Map(), 'Static grains. They win over the grains file.'),
  enable_fqdns_grains: setting(kind.flag, true, "Look up the names of the machine's addresses, for `fqdns`."),
  enable_gpu_grains: setting(kind.flag, true, 'Look for graphics cards, for `gpus` and `num_gpus`.'),
};
