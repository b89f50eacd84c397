import * as z from 'zod';
import { kind } from './kinds.ts';

/** Templates that write configs often leave an empty list where there are no entries. */
const entries = z
  .preprocess((given) => (Array.isArray(given) && given.length === 0 ? new Map() : given), kind.mapping)
  .default(new Map());

const stateRun = z.preprocess((given) => given || undefined, kind.oneOf('highstate', 'sls', 'top').optional());

export const masterScheduleSettings = {
  schedule: entries.describe('Runners that are called at set times, by name.'),
};

export const minionScheduleSettings = {
  schedule: entries.describe("Jobs that run at set times, by name, beside the pillar's."),
  scheduler_before_connect: kind.flag.default(false).describe('Start the schedule without waiting for a master.'),
  beacons: entries.describe("What to watch and send events about, beside the pillar's."),
  beacons_before_connect: kind.flag.default(false).describe('Start the beacons without waiting for a master.'),
  startup_states: stateRun
    .optional()
    .describe("The state run that follows the daemon's first sign-in: `highstate`, `sls` or `top`."),
  sls_list: kind.listOf(kind.text).default([]).describe('What `startup_states: sls` applies.'),
  top_file: kind.text.default('').describe('The top file of `startup_states: top`.'),
  start_event_grains: kind.listOf(kind.text).default([]).describe("The grains that the minion's start event carries."),
};
