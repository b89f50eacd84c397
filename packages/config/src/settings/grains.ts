import { kind } from './kinds.ts';

export const grainSettings = {
  grains: kind.mapping.default(new Map()).describe('Static grains. They win over the grains file.'),
  enable_fqdns_grains: kind.flag.default(true).describe("Look up the names of the machine's addresses, for `fqdns`."),
  enable_gpu_grains: kind.flag.default(true).describe('Look for graphics cards, for `gpus` and `num_gpus`.'),
};
