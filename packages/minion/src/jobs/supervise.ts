import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOffer, JobReturn } from '@saltern/bus';
import type { MinionConfig } from '@saltern/config';
import { joinArguments, type Mapping, mapping, messageOf, pack, withoutSecrets } from '@saltern/data';
import type { BaseGrains } from '../grains/keeper.ts';
import { failedReturn } from './execute.ts';
import type { Journal } from './journal.ts';

export interface JobLaunch {
  readonly config: MinionConfig;
  readonly journal: Journal;
  /** The command that calls `runJobProcess`. */
  readonly command: readonly string[];
  readonly baseGrains?: BaseGrains;
  readonly onStarted?: (pid: number) => void;
}

const POLL_MS = 200;

function describe({ jid, calls, compound, user, target, targetType }: JobOffer, pid: number): Mapping {
  const [funs, args] = [calls.map(({ fun }) => fun), calls.map((call) => joinArguments(withoutSecrets(call)))];
  const [fun, arg] = compound ? [funs, args] : [funs[0], args[0]];
  return mapping({ jid, pid, fun, arg, tgt: target, tgt_type: targetType, user, ret: '' });
}

/** What a job whose process has ended left in the outbox; or, if nothing, that it was cut off. */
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
  { config, journal, command, baseGrains, onStarted }: JobLaunch,
): Promise<JobReturn> {
  const [program = '', ...args] = command;
  try {
    const child = spawn(program, args, { detached: true, stdio: ['pipe', 'ignore', 'inherit'] });
    const ended = new Promise<string>((resolve, reject) => {
      child.once('error', reject);
      child.once('exit', (status, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with status ${status}`),
      );
    });
    if (child.pid !== undefined) {
      try {
        journal.recordStart(offer.jid, child.pid, describe(offer, child.pid));
      } catch (error) {
        child.kill('SIGKILL');
        throw error;
      }
      child.stdin.on('error', () => {}).end(pack([config.given, offer, baseGrains ? { ...baseGrains } : null]));
      child.unref();
      onStarted?.(child.pid);
    }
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
