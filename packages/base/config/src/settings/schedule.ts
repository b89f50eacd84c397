import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { flag, optional, setting, text, texts } from './setting.ts';

/** Templates that write configs often leave an empty list where there are no entries. */
const entries = () =>
  z.preprocess((given) => (Array.isArray(given) && given.length === 0 ? new Map() : given), arg.mapping);

const stateRunOrNone = () =>
  z.preprocess((given) => given || undefined, arg.oneOf('highstate', 'sls', 'top').optional());

/** A list of names and of mappings from a name to its options, or one such mapping. */
const engineList = () =>
  arg
    .list(
      z.union(
        [text().transform((name) => new Map([[name, null]])), z.map(text(), arg.mapping.nullable())],
        'must list engines, each a name with a mapping of its options',
      ),
    )
    .meta({ type: 'list' });

const engines = setting(engineList, [], 'The engines to keep running, each with its options.');

export const masterScheduleSettings = {
  engines,
  schedule: setting(entries, new Map(), 'Runners that are called at set times, by name.'),
};

export const minionScheduleSettings = {
  engines,
  schedule: setting(entries, new Map(), "Jobs that run at set times, by name, beside the pillar's."),
  scheduler_before_connect: setting(flag, false, 'Start the schedule without waiting for a master.'),
  beacons: setting(entries, new Map(), "What to watch and send events about, beside the pillar's."),
  beacons_before_connect: setting(flag, false, 'Start the beacons without waiting for a master.'),
  startup_states: optional(
    stateRunOrNone,
    "The state run that follows the daemon's first sign-in: `highstate`, `sls` or `top`.",
  ),
  return: setting(texts, [], 'Returners that get the result of every job, as a list or with commas.'),
  sls_list: setting(texts, [], 'What `startup_states: sls` applies.'),
  top_file: setting(text, '', 'The top file of `startup_states: top`.'),
  start_event_grains: setting(texts, [], "The grains that the minion's start event carries."),
};
