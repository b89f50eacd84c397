import { kind } from './kinds.ts';

/** How states are compiled and run. */
export const stateSettings = {
  test: kind.flag.default(false).describe('State runs only preview, unless given `test=False`.'),
  failhard: kind.flag.default(false).describe('A run ends at its first failed state.'),
};
