import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { fileSettings } from './files.ts';
import { gitSettings } from './git.ts';
import { grainSettings } from './grains.ts';
import { mastersSettings } from './masters.ts';
import { outputSettings } from './output.ts';
import { processSettings } from './process.ts';
import { pythonSettings } from './python.ts';
import { renderSettings } from './rendering.ts';
import { minionScheduleSettings } from './schedule.ts';
import { flag, optional, schemaOf, setting, text, type ValuesOf } from './setting.ts';
import { softwareSettings } from './software.ts';
import { stateSettings } from './states.ts';
import { treeSettings } from './trees.ts';

export const minionSchema = schemaOf({
  ...processSettings('minion'),
  id: optional(text, "The minion's name; else that in the file `minion_id`, else the host's FQDN."),
  minion_id_caching: setting(flag, true, 'The daemon writes the id that it found to `minion_id`.'),
  minion_id_lowercase: setting(flag, false, "An id that is made from the host's name is in lower case."),
  minion_id_remove_domain: setting(
    () => z.union([flag(), text()], 'must be text'),
    false,
    "An id that is made from the host's name loses this domain or, with `True`, any.",
  ),
  append_domain: optional(text, 'A domain for the id to end in.'),
  ...mastersSettings,
  master_finger: optional(text, "The master's fingerprint. Without it, the first key seen is kept."),
  file_client: setting(() => arg.oneOf('remote', 'local'), 'remote', '`local` runs without a master.'),
  acceptance_wait_time: setting(() => arg.seconds, 10, 'The longest wait between two attempts to sign in.'),
  auth_timeout: setting(() => arg.seconds, 60, 'How long a sign-in may take.'),
  request_channel_timeout: setting(
    () => arg.seconds,
    60,
    'How long the master may be silent while a request is open; an answer may take ten times that. 0 is ' +
      'for ever. Starting a job and handing in its return wait without a limit.',
  ),
  process_count_max: setting(
    () => arg.integer,
    -1,
    'The most jobs that run at once. With -1, four start at once, and while none ends one more starts ' +
      "every tenth of a second, up to 64. The reactor's jobs then have a queue of their own, which grows " +
      'more slowly, up to 32. `test.ping`, `saltutil.running` and `saltutil.kill_job` never wait for other ' +
      'jobs.',
  ),
  job_process_linger: setting(
    () => arg.seconds.refine((seconds) => seconds <= 86_400, 'must be at most a day'),
    60,
    "How long a job's process waits for the next job, which then need not start one.",
  ),
  no_return_event: setting(flag, false, "Keep runs of `salt-call` out of the master's job history and events."),
  mine_functions: setting(() => arg.mapping, new Map(), 'The functions whose results go to the mine.'),
  mine_enabled: setting(flag, true, 'Whether the daemon sends `mine_functions` to the master.'),
  mine_interval: setting(() => arg.seconds, 60, 'Minutes between two updates of the mine.'),
  features: setting(() => arg.mapping, new Map(), "Salt's feature flags, of which only `x509_v2` has an effect."),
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

export type MinionSettings = ValuesOf<typeof minionSchema.table> & {
  readonly id: string;
  /** No setting gave the id. */
  readonly idWasFound?: boolean;
  /** The folder that `-c` names. */
  readonly config_dir: string;
};
