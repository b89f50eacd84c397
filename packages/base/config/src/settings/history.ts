import { arg } from '@saltern/arguments';
import { flag, optional, setting, type ValuesOf } from './setting.ts';

const A_DAY = 86_400;

/** What a master keeps of jobs, and for how long. */
export const historySettings = {
  keep_jobs_seconds: setting(
    () => arg.seconds,
    A_DAY,
    "How long finished jobs are kept; 0 keeps them for ever. That includes minions' scheduled jobs and " +
      'runs of `salt-call`. The room of expired jobs goes back to the disk. A `store.db` of more than 256 ' +
      'MiB that was made without that ability only reuses it, until you restore a new backup of it.',
  ),
  keep_jobs: optional(() => arg.seconds, 'The same in hours, where `keep_jobs_seconds` is left at its default.'),
  highstate_overdue_seconds: setting(
    () => arg.seconds,
    A_DAY + 3600,
    "The age from which the console calls a minion's last highstate overdue; 0 never does.",
  ),
  audit_keep_days: setting(() => arg.count, 365, 'For how many days the audit log is kept; 0 keeps it for ever.'),
  job_cache: setting(
    flag,
    true,
    'Keep returns in the store. Off, it has only how each job ended on each minion. A command that waits ' +
      'and listeners for events still get the returns. The master then holds up to 64 MiB of them, ' +
      'compressed, for each command that reads slowly.',
  ),
  runner_returns: setting(flag, true, 'Keep the results of orchestrations and of runners that nobody waits for.'),
};

export const keepSecondsOf = ({ keep_jobs_seconds, keep_jobs }: ValuesOf<typeof historySettings>): number =>
  keep_jobs_seconds === A_DAY && keep_jobs !== undefined ? keep_jobs * 3600 : keep_jobs_seconds;
