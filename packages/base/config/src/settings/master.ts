import { arg } from '@saltern/arguments';
import { accessSettings } from './access.ts';
import { apiSettings } from './api.ts';
import { clusterSettings } from './cluster.ts';
import { eventReturnSettings } from './event-return.ts';
import { gatewaySettings } from './gateway.ts';
import { gitSettings } from './git.ts';
import { historySettings } from './history.ts';
import { keySettings } from './keys.ts';
import { minionDataSettings } from './minion-data.ts';
import { outputSettings } from './output.ts';
import { peerSettings } from './peers.ts';
import { processSettings } from './process.ts';
import { pythonSettings } from './python.ts';
import { reactorSettings } from './reactor.ts';
import { renderSettings } from './rendering.ts';
import { masterScheduleSettings } from './schedule.ts';
import { flag, schemaOf, setting, text, type ValuesOf } from './setting.ts';
import { sshSettings } from './ssh.ts';
import { sharedStateSettings } from './states.ts';
import { treeSettings } from './trees.ts';

export const masterSchema = schemaOf({
  ...processSettings('master'),
  interface: setting(text, '0.0.0.0', 'The address to listen on.'),
  ...keySettings,
  worker_threads: setting(
    () => arg.oneOrMore,
    5,
    'The most processes that render pillar at once, beside those that wait for a slow source. They are started as the load calls for.',
  ),
  timeout: setting(() => arg.seconds, 5, 'How long `salt` waits for a minion to take a job.'),
  gather_job_timeout: setting(
    () => arg.seconds,
    10,
    'How long a minion with a job may be away before it counts as silent. The gateway also asks a Salt ' +
      'minion this often whether its job still runs, and calls the job interrupted if it is missing four ' +
      'times in a row.',
  ),
  reboot_timeout: setting(
    () => arg.oneOrMore,
    900,
    'How many seconds a rollout waits for a minion that reboots. One that stays away for longer is ' +
      'silent, and one that never went down fails.',
  ),
  ...historySettings,
  batch_safe_limit: setting(() => arg.count, 0, 'A job for this many minions or more runs in batches; 0 is never.'),
  batch_safe_size: setting(text, '8', 'The batch size that `batch_safe_limit` uses.'),
  cli_summary: setting(flag, false, '`salt` always prints its summary.'),
  show_jid: setting(flag, false, "`salt` always prints the job's id."),
  ...accessSettings,
  ...peerSettings,
  ...apiSettings,
  ...reactorSettings,
  ...eventReturnSettings,
  ...masterScheduleSettings,
  ...clusterSettings,
  ...gatewaySettings,
  ...sshSettings,
  ...pythonSettings,
  ...gitSettings,
  ...treeSettings,
  ...minionDataSettings,
  ...renderSettings,
  ...sharedStateSettings,
  ...outputSettings,
});

export type MasterSettings = ValuesOf<typeof masterSchema.table> & {
  /** The folder that `-c` names. */
  readonly config_dir: string;
};
