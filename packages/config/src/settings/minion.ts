import * as z from 'zod';
import { fileSettings } from './files.ts';
import { gitSettings } from './git.ts';
import { grainSettings } from './grains.ts';
import { kind } from './kinds.ts';
import { mastersSettings } from './masters.ts';
import { outputSettings } from './output.ts';
import { processSettings } from './process.ts';
import { pythonSettings } from './python.ts';
import { renderSettings } from './rendering.ts';
import { minionScheduleSettings } from './schedule.ts';
import { softwareSettings } from './software.ts';
import { stateSettings } from './states.ts';
import { treeSettings } from './trees.ts';

export const minionSchema = z.object({
  ...processSettings('minion'),
  id: kind.text.optional().describe("The minion's name; else that in the file `minion_id`, else the host's FQDN."),
  minion_id_caching: kind.flag.default(true).describe('The daemon writes the id that it found to `minion_id`.'),
  ...mastersSettings,
  master_finger: kind.text.optional().describe("The master's fingerprint. Without it, the first key seen is kept."),
  file_client: kind.oneOf('remote', 'local').default('remote').describe('`local` runs without a master.'),
  acceptance_wait_time: kind.seconds.default(10).describe('The longest wait between two attempts to sign in.'),
  auth_timeout: kind.seconds.default(60).describe('How long a sign-in may take.'),
  request_channel_timeout: kind.seconds
    .default(60)
    .describe(
      'How long the master may be silent while a request is open; an answer may take ten times that. 0 is for ever.',
    ),
  process_count_max: z.int().default(-1).describe('The most jobs that run at once; -1 stands for 64.'),
  job_process_linger: kind.seconds
    .refine((seconds) => seconds <= 86_400, 'must be at most a day')
    .default(60)
    .describe("How long a job's process waits for the next job, which then need not start one."),
  mine_functions: kind.mapping.default(new Map()).describe('The functions whose results go to the mine.'),
  mine_enabled: kind.flag.default(true).describe('Whether the daemon sends `mine_functions` to the master.'),
  mine_interval: kind.seconds.default(60).describe('Minutes between two updates of the mine.'),
  ...grainSettings,
  ...minionScheduleSettings,
  ...pythonSettings,
  ...gitSettings,
  ...treeSettings,
  ...renderSettings,
  ...stateSettings,
  ...fileSettings,
  ...softwareSettings,
  ...outputSettings,
});

export type MinionSettings = z.output<typeof minionSchema> & {
  readonly id: string;
  /** No setting gave the id. */
  readonly idWasFound?: boolean;
  /** The folder that `-c` names. */
  readonly config_dir: string;
};
