import { kind } from './kinds.ts';

/** How states are compiled and run. */
export const stateSettings = {
  test: kind.flag.default(false).describe('State runs only preview, unless given `test=False`.'),
  failhard: kind.flag.default(false).describe('A run ends at its first failed state.'),
  state_auto_order: kind.flag.default(true).describe('States without `order` run as written, not sorted by name.'),
  state_max_parallel: kind.count.default(0).describe('The most `parallel` states at work at once; 0 is any number.'),
  state_queue: kind.flag.default(false).describe('A state run waits for the one before it, unless `queue=False`.'),
  state_events: kind.flag.default(false).describe("Each state's result goes to the master's event bus as it comes."),
  autoload_dynamic_modules: kind.flag.default(true).describe("A highstate first syncs the tree's own modules."),
};
