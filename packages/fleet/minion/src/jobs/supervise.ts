import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOffer, JobReturn } from '@saltern/bus';
import type { MinionConfig } from '@saltern/config';
import { joinArguments, withoutSecrets } from '@saltern/jobs';
import { type Mapping, mapping, messageOf } from '@saltern/values';
import type { BaseGrains } from '../grains/keeper.ts';
import { failedReturn } from './execute.ts';
import type { Journal } from './journal.ts';
import { JobWorker } from './worker.ts';

export interface JobLaunch {
  readonly config: MinionConfig;
  readonly journal: Journal;
  /** The command that calls `runJobProcess`. */
  readonly command: readonly string[];
  readonly baseGrains?: BaseGrains;
  /** The name of the scheduled job that this is a run of. */
  readonly schedule?: string;
  readonly onStarted?: (pid: number) => void;
}

const POLL_MS = 200;

/** A job as `saltutil.running` shows it. */
export function describeJob(
  { jid, calls, compound, user, target, targetType, returners = [] }: JobOffer,
  pid: number | null,
  schedule?: string,
): Mapping {
  const [funs, args] = [calls.map(({ fun }) => fun), calls.map((call) => joinArguments(withoutSecrets(call)))];
  const [fun, arg] = compound ? [funs, args] : [funs[0], args[0]];
  return mapping({
    jid,
    pid,
    fun,
    arg,
    tgt: target,
    tgt_type: targetType,
    user,
    ret: returners.join(),
    ...(schedule !== undefined && { schedule }),
  });
}

/** What a job that has ended left in the outbox; or, if nothing, that it was cut off. */
function returnAfter(journal: Journal, jid: string, ending: string): JobReturn {
  try {
    const left = journal.returnOf(jid);
    if (left) return left;
  } catch (error) {
    return failedReturn(`The job ended, but its return cannot be read: ${messageOf(error)}`);
  }
  journal.killCommands(jid);
  return { value: `Minion did not return. [Interrupted]\nThe job's process ${ending}.`, retcode: 1, interrupted: true };
}

/** Runs a job in a process that can be killed, cannot stall the daemon, and outlives it. */
export async function runInProcess(
  offer: JobOffer,
  { config, journal, command, baseGrains, schedule, onStarted }: JobLaunch,
): Promise<JobReturn> {
  try {
    const worker = await JobWorker.for(config, command);
    try {
      journal.recordStart(offer.jid, worker.pid, describeJob(offer, worker.pid, schedule));
    } catch (error) {
      worker.dismiss();
      throw error;
    }
    const ended = worker.run(offer, baseGrains);
    onStarted?.(worker.pid);
    return returnAfter(journal, offer.jid, await ended);
  } catch (error) {
    return failedReturn(`The job was not run, as the minion could not start it: ${messageOf(error)}`);
  }
}

/** Waits for a job that an earlier daemon started. */
export async function adopt(journal: Journal, jid: string): Promise<JobReturn> {
  while (journal.processOf(jid)) await sleep(POLL_MS, undefined, { ref: false });
  return returnAfter(journal, jid, 'ended while the minion was down');
}
