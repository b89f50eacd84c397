import { arg } from '@saltern/arguments';
import { parseSeconds } from '@saltern/text';
import * as z from 'zod';
import { flag, listsByName, setting, texts } from './setting.ts';

const namesByKind = () => listsByName('must map a kind, such as modules, to a list of names');

/** Which modules there are: on a minion, and on a master for its pillar files, orchestrations and reactor files. */
const moduleSettings = {
  disable_modules: setting(texts, [], 'Modules whose functions, and the states that rest on them, cannot be used.'),
  whitelist_modules: setting(texts, [], 'If any are listed, the only modules that can be used.'),
  disable_states: setting(texts, [], 'Modules whose states cannot be used.'),
  disable_returners: setting(texts, [], 'Returners that cannot be used.'),
  disable_beacons: setting(texts, [], 'Kinds of beacon that cannot be used.'),
  disable_runners: setting(texts, [], 'On a master, the modules whose runners cannot be used.'),
  extmod_whitelist: setting(
    namesByKind,
    new Map(),
    "By kind, the only ones of the tree's own modules that are synced. A kind is its folder without the underscore.",
  ),
  extmod_blacklist: setting(namesByKind, new Map(), "By kind, those of the tree's own modules that are not synced."),
};

/** Those that a master has too, for its orchestrations and for what it hands down. */
export const sharedStateSettings = {
  ...moduleSettings,
  test: setting(
    flag,
    false,
    'State runs only preview, unless given `test=False`. A grain or pillar key does the same, and neither `pillar=` nor `pillarenv=` lifts it.',
  ),
  failhard: setting(flag, false, 'A run ends at its first failed state.'),
  state_auto_order: setting(flag, true, 'States without `order` run as written, not sorted by name.'),
  state_events: setting(flag, false, "Each state's result goes to the master's event bus as it comes."),
};

/** How states are compiled and run. */
export const stateSettings = {
  ...sharedStateSettings,
  lock_saltenv: setting(flag, false, 'Neither a call nor a state can choose another `saltenv`.'),
  global_state_conditions: setting(
    () => listsByName('must map `*`, a module or a state function to a list of targets'),
    new Map(),
    'By `*`, module or state function, compound targets of which one must match for a state to be called. Any other gives None. It may also be a grain or a pillar key.',
  ),
  state_max_parallel: setting(() => arg.count, 0, 'The most `parallel` states at work at once; 0 is any number.'),
  state_queue: setting(flag, false, 'A state run waits for the one before it, unless `queue=False`.'),
  disabled_requisites: setting(
    texts,
    [],
    'Requisites, such as `require` or `watch_in`, that state runs pass over. `require` also covers `require_in`.',
  ),
  undo_max_runs: setting(() => arg.count, 20, 'How many runs the undo journal keeps; 0 keeps no journal.'),
  undo_max_days: setting(() => arg.count, 14, 'How many days the undo journal keeps a run.'),
  undo_max_mib: setting(() => arg.count, 1024, 'How many MiB the undo journal may take.'),
  drift: setting(
    // YAML reads a bare `off` as False.
    () => z.preprocess((given) => (given === false ? 'off' : given), arg.oneOf('report', 'repair', 'off')),
    'report',
    'What the daemon does when the machine moves away from what was last applied: `report`, `repair` or `off`.',
  ),
  drift_interval: setting(
    () => z.preprocess((given) => (typeof given === 'string' ? (parseSeconds(given) ?? given) : given), arg.seconds),
    900,
    'The time between two checks of all states for drift, in seconds or as `15m`; 0 only watches files.',
  ),
  autoload_dynamic_modules: setting(flag, true, "A highstate first syncs the tree's own modules."),
};
