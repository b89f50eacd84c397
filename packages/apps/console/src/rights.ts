import type { JobAction, JobActionsAnswer, RightsAnswer } from '@saltern/overview';
import { runner } from './api/calls.ts';
import { session } from './api/session.ts';
import { useQuery, useRunner } from './state/use-query.ts';

// The master says what a login may do, by the rules that it enforces. Until it has, nothing is offered.

/** Rights change without an event, when the master reloads. */
const EVERY_MS = 30_000;

interface May {
  /** False while the master has not said. */
  readonly isKnown: boolean;
  runner(fun: string): boolean;
  wheel(fun: string): boolean;
  /** Some job, on some minion. */
  readonly run: boolean;
  readonly plan: boolean;
}

const isEnabled = (client: string): boolean =>
  session.value.state === 'in' && session.value.login.clients.includes(client);

export function useMay(): May {
  const { data } = useRunner<RightsAnswer>('overview.rights', {}, { everyMs: EVERY_MS });
  return {
    isKnown: data !== undefined,
    runner: (fun) => data?.runner.includes(fun) === true,
    wheel: (fun) => isEnabled('wheel') && data?.wheel.includes(fun) === true,
    run: isEnabled('local_async') && data?.jobs === true,
    plan: data?.plans === true,
  };
}

export type JobRights = Partial<Omit<JobActionsAnswer, 'allowed'>> & { may(action: JobAction): boolean };

/** For one job, whose end decides the minions of a retry or an undo. */
export function useJobRights(jid: string, isOver: boolean): JobRights {
  const { data } = useQuery(
    `${jid} ${isOver}`,
    (signal) => runner<JobActionsAnswer>('overview.job_actions', { jid }, { signal }),
    // A silent minion may return after the end.
    { everyMs: EVERY_MS, on: isOver ? new RegExp(`^salt/job/${jid}/ret/`) : undefined },
  );
  const startsJob = (action: JobAction): boolean => action === 'again' || action === 'undo';
  return {
    ...data,
    may: (action) => data?.allowed.includes(action) === true && (!startsJob(action) || isEnabled('local_async')),
  };
}
