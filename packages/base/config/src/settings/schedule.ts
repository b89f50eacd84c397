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

const engines = setting(
  engineList,
  [],
  'The engines to keep running, each with its options, of which `engine_module` names its code if the name ' +
    'does not. Each has a process, which a minion starts after its first sign-in, or within five seconds of ' +
    "the engine's sync. One that ends is started again, with its newest code, after a pause that doubles from " +
    'a second up to a minute. Engines are killed when the daemon ends.',
);

export const masterScheduleSettings = {
  engines,
  schedule: setting(
    entries,
    new Map(),
    'Runners that are called at set times, by name, as the user `Scheduler`. `returner`, `return_job`, ' +
      '`jid_include` and `metadata` have no effect. Give every master of a cluster the same schedule: one of ' +
      'them takes each turn. `run_on_start` and `maxrunning` count on each master apart.',
  ),
};

export const minionScheduleSettings = {
  engines,
  schedule: setting(
    entries,
    new Map(),
    "Up to 1,000 jobs that run at set times, by name. They win over the pillar's. `enabled`, `splay` and " +
      '`skip_during_range` beside the jobs hold for all. The master stores each run under the user `minion:ID`. ' +
      'Of more than 1,000 returns that wait for a master, the oldest are dropped.',
  ),
  scheduler_before_connect: setting(flag, false, 'Start the schedule without waiting for a master.'),
  beacons: setting(entries, new Map(), "Up to 1,000 beacons, by name. They win over the pillar's."),
  beacons_before_connect: setting(flag, false, 'Start the beacons without waiting for a master.'),
  startup_states: optional(
    stateRunOrNone,
    "The state run that follows the daemon's first sign-in: `highstate`, `sls` or `top`.",
  ),
  return: setting(
    texts,
    [],
    'Returners that get the result of every job from the master, of `startup_states`, and of `salt-call` ' +
      'without `--return`. A list, or names with commas.',
  ),
  sls_list: setting(texts, [], 'What `startup_states: sls` applies.'),
  top_file: setting(text, '', 'The top file of `startup_states: top`.'),
  start_event_grains: setting(texts, [], "The grains that the minion's start event carries."),
};
