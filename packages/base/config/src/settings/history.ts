import { arg } from '@saltern/arguments';
import { flag, optional, setting, type ValuesOf } from './setting.ts';

const A_DAY = 86_400;

/** What a master keeps of jobs, and for how long. */
export const historySettings = {
  keep_jobs_seconds: setting(() => arg.seconds, A_DAY, 'How long finished jobs are kept; 0 keeps them for ever.'),
  keep_jobs: optional(() => arg.seconds, 'The same in hours, where `keep_jobs_seconds` is left at its default.'),
  highstate_overdue_seconds: setting(
    () => arg.seconds,
    A_DAY + 3600,
    "The age from which the console calls a minion's last highstate overdue; 0 never does.",
  ),
  audit_keep_days: setting(() => arg.count, 365, 'For how many days the audit log is kept; 0 keeps it for ever.'),
  job_cache: setting(flag, true, 'Keep returns in the store. Off, it has only how each job ended on each minion.'),
  runner_returns: setting(flag, true, 'Keep the results of orchestrations and of runners that nobody waits for.'),
};

export const keepSecondsOf = ({ keep_jobs_seconds, keep_jobs }: ValuesOf<typeof historySettings>): number =>
  keep_jobs_seconds === A_DAY && keep_jobs !== undefined ? keep_jobs * 3600 : keep_jobs_seconds;
