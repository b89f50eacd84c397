import { kind } from './kinds.ts';
import { setting } from './setting.ts';

export const grainSettings = {
  grains: setting(kind.mapping, new Map(), 'Static grains. They win over the grains file.'),
  grains_blacklist: setting(kind.texts, [], 'Globs or regular expressions for grains that the minion leaves out.'),
  disable_grains: setting(kind.texts, [], 'Files of `_grains/`, without their extensions, that are not run.'),
  enable_fqdns_grains: setting(kind.flag, true, "Look up the names of the machine's addresses, for `fqdns`."),
  enable_gpu_grains: setting(kind.flag, true, 'Look for graphics cards, for `gpus` and `num_gpus`.'),
};
