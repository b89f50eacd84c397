import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOffer, JobReturn } from '@saltern/bus';
import { markOf } from '@saltern/disk';
import type { MasterServices } from '@saltern/engine';
import { isStateRun } from '@saltern/jobs';
import type { MasterLink } from '../remote/link.ts';
import { withFailure } from './added-failure.ts';
import type { Journal } from './journal.ts';

const POLL_MS = 500;

/** The kernel's boot and the start of its first process, so that a container's restart counts, and the daemon's does not. */
export const thisBoot = (): string => markOf(1);

/** For a job of a rollout: has the master keep the minion's slot, and the daemon keep the return, until the next boot. */
export function rebootAnnouncer(
  { jid, calls, compound, rebootSeconds }: JobOffer,
  journal: Journal,
  link: MasterLink,
): MasterServices['announceReboot'] {
  if (rebootSeconds === undefined) return undefined;
  return async (delaySeconds) => {
    await link.request('rebooting', { jid });
    const earlier = journal.rebootOf(jid);
    journal.recordReboot(jid, {
      boot: thisBoot(),
      giveUpAtMs: Date.now() + Math.ceil(delaySeconds + rebootSeconds) * 1000,
      isWholeJob: !compound && calls[0]?.fun === 'system.reboot',
    });
    return () => journal.recordReboot(jid, earlier);
  };
}

function withoutReboot(result: JobReturn): JobReturn {
  const comment = "The minion was told to reboot, and has not done so within the master's reboot_timeout.";
  if (!isStateRun(result.value)) return { value: `ERROR: ${comment}`, retcode: 1 };
  return withFailure(result, ['system', 'reboot'], 'reboot', comment);
}

/** The return of a job that has ended. If it has announced a reboot, it is the daemon of the next boot that gets past this. */
export async function afterReboot(journal: Journal, jid: string, result: JobReturn): Promise<JobReturn> {
  const reboot = journal.rebootOf(jid);
  if (!reboot) return result;
  // Cut off by the very reboot that was all its work.
  if (reboot.boot !== thisBoot()) return result.interrupted && reboot.isWholeJob ? { value: '', retcode: 0 } : result;
  while (Date.now() < reboot.giveUpAtMs) await sleep(POLL_MS, undefined, { ref: false });
  return withoutReboot(result);
}
