import type { OwnJob } from '@saltern/bus';
import { pack } from '@saltern/codecs';
import type { Logger, MinionSettings } from '@saltern/config';
import { withoutSecrets } from '@saltern/jobs';
import type { Call, Outcome } from '@saltern/runtime';
import { describeError } from '@saltern/values';
import { returnOf, sendable } from '../jobs/execute.ts';
import { Journal } from '../jobs/journal.ts';
import type { OnDemandLink } from './link.ts';

export interface EndedCall {
  readonly jid: string;
  readonly call: Call;
  readonly outcome: Outcome;
}

/** Puts a run of `salt-call` into the master's job history. What the master does not take now is left to the daemon. */
export async function recordCall(
  { jid, call: { fun, args, kwargs }, outcome }: EndedCall,
  link: OnDemandLink,
  settings: MinionSettings,
  log: Logger,
): Promise<void> {
  const job: OwnJob = { jid, call: withoutSecrets({ fun, args: [...args], kwargs }), isKept: true };
  try {
    const result = sendable(returnOf(outcome, fun), pack(job).length);
    try {
      // One try, since somebody is waiting for the command to end.
      await (await link.open()).request('ownReturn', { job, result });
    } catch (error) {
      const journal = new Journal(settings);
      journal.recordOwn(job);
      journal.recordReturn(jid, result);
      log.warn(`The master hears of this run when the daemon next signs in: ${describeError(error)}`);
    }
  } catch (error) {
    log.error(`The master will not hear of this run: ${describeError(error)}`);
  }
}
