import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOffer, JobReturn } from '@saltern/bus';
import { loadMinionConfig, type MinionSettings } from '@saltern/config';
import { isStateRun, nextJid, readResults } from '@saltern/jobs';
import { describeError, mapping, str, timerMs } from '@saltern/values';
import type { AssembledMinion } from '../assemble.ts';
import { Failover } from '../remote/failover.ts';
import { withFailure } from './added-failure.ts';
import type { Duty, Journal } from './journal.ts';
import type { JobQueue } from './queue.ts';
import { thisBoot } from './reboot.ts';

const RETRY_MS = 500;
/** A daemon that starts after the time is up still gets this long to try. */
const LEAST_MS = 5000;

/** With the config as the run has left it, since that is what the next daemon will sign in with. */
async function signIn({ config_dir, id }: MinionSettings, signal: AbortSignal): Promise<void> {
  const { settings } = await loadMinionConfig({ configDir: config_dir, overrides: { id } });
  (await new Failover(settings).signIn({ role: 'call', signal })).connection.close();
}

/** Why the minion could not sign in over a new connection in time; nothing if it could. */
async function faultOfSignIn(settings: MinionSettings, withinMs: number): Promise<string | undefined> {
  const timeUp = new AbortController();
  let fault = 'no master answered';
  async function keepTrying(): Promise<boolean> {
    for (; !timeUp.signal.aborted; await sleep(RETRY_MS, undefined, { ref: false })) {
      try {
        await signIn(settings, timeUp.signal);
        return true;
      } catch (error) {
        if (!timeUp.signal.aborted) fault = describeError(error);
      }
    }
    return false;
  }
  const isIn = await Promise.race([keepTrying(), sleep(timerMs(withinMs), false, { ref: false })]);
  timeUp.abort();
  return isIn ? undefined : fault;
}

/** The time runs from the end of the run, and anew after a reboot. */
function timeLeftMs(journal: Journal, jid: string, duty: Duty): number {
  if (duty.boot === thisBoot() && duty.endedAtMs !== undefined)
    return Math.min(duty.withinMs, Math.max(duty.endedAtMs + duty.withinMs - Date.now(), LEAST_MS));
  noting(journal, jid, { ...duty, boot: thisBoot(), endedAtMs: Date.now() });
  return duty.withinMs;
}

function noting(journal: Journal, jid: string, duty: Duty): void {
  try {
    journal.recordDuty(jid, duty);
  } catch {
    // The run may have filled the disk. The duty itself is on it, and the next daemon only starts over.
  }
}

function faultsOfUndo({ value, retcode }: JobReturn): string[] {
  if (retcode === 0) return [];
  if (!isStateRun(value)) return [value].flat().map(str);
  const failed = readResults(value).filter(({ result }) => result === false);
  return failed.map(({ id, comment }) => `${id}: ${str(comment)}`);
}

function withUndo(result: JobReturn, undo: JobReturn, cause: string): JobReturn {
  const faults = faultsOfUndo(undo);
  const isUndone = faults.length === 0;
  const comment = isUndone ? `${cause} It has undone the run.` : [`${cause} The undo failed:`, ...faults].join('\n');
  return { ...withFailure(result, ['state', 'undo'], 'undo-if-cut-off', comment), isUndone };
}

/** The return of a run with `--undo-if-cut-off`, once the minion has signed in again or has undone the run. */
export async function afterSigningIn(
  { config, log }: AssembledMinion,
  queue: JobQueue,
  journal: Journal,
  jid: string,
  result: JobReturn,
): Promise<JobReturn> {
  const duty = journal.dutyOf(jid);
  if (!duty || result.isPreview) return result;
  const fault = duty.fault ?? (await faultOfSignIn(config.settings, timeLeftMs(journal, jid, duty)));
  if (fault === undefined) {
    journal.endDuty(jid);
    return result;
  }
  // From here on there is no way back: half an undo may well let the minion sign in.
  noting(journal, jid, { ...duty, fault });
  const seconds = duty.withinMs / 1000;
  const cause = `The minion was cut off: it could not sign in within ${seconds} seconds after the run (${fault}).`;
  log.child({ jid }).error(`Job ${jid}: ${cause} Undoing it.`);
  const kwargs = mapping({ missing_ok: true, test: false, queue: true });
  const offer: JobOffer = {
    jid: nextJid('own'),
    calls: [{ fun: 'state.undo', args: [jid], kwargs }],
    compound: false,
    user: duty.user,
    target: config.settings.id,
    targetType: 'glob',
    undoesCutOff: jid,
  };
  const undo = await queue.run(offer, {});
  journal.forget(offer.jid);
  // If it stays cut off, this is the only place that says why.
  for (const said of faultsOfUndo(undo)) log.child({ jid }).error(`Job ${jid}: the undo failed: ${said}`);
  // The duty ends with the job. Until then, a new daemon undoes again, which changes nothing, and says the same.
  return withUndo(result, undo, cause);
}
