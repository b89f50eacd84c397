import { kind } from './kinds.ts';
import { setting } from './setting.ts';

/** How states are compiled and run. */
export const stateSettings = {
  test: setting(kind.flag, false, 'State runs only preview, unless given `test=False`.'),
  failhard: setting(kind.flag, false, 'A run ends at its first failed state.'),
  state_auto_order: setting(kind.flag, true, 'States without `order` run as written, not sorted by name.'),
  state_max_parallel: setting(kind.count, 0, 'The most `parallel` states at work at once; 0 is any number.'),
  state_queue: setting(kind.flag, false, 'A state run waits for the one before it, unless `queue=False`.'),
  state_events: setting(kind.flag, false, "Each state's result goes to the master's event bus as it comes."),
  disabled_requisites: setting(
    kind.texts,
    [],
    'Requisites, such as `require` or `watch_in`, that state runs pass over.',
  ),
  autoload_dynamic_modules: setting(kind.flag, true, "A highstate first syncs the tree's own modules."),
};
