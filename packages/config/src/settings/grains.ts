import { kind } from './kinds.ts';

export const grainSettings = {
  grains: kind.mapping.default(new Map()).describe('Static grains. They win over the grains file.'),
};
