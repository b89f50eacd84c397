import { join } from 'node:path';
import type { ReadContext } from '@saltern/engine';
import type { LockHolder } from '@saltern/host';
import { UserError } from '@saltern/values';

/** Another state run has the minion. */
export class RunInProgress extends UserError {}

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

const lockFolder = ({ settings }: ReadContext): string => join(settings.sock_dir, 'state-run');

/** A run that a state starts, through `module.run`, is part of the run that holds the lock. */
const jobsClaim = (): { isHeld: boolean } => ({ isHeld: false });

function describeHolder({ pid, note }: LockHolder): string {
  const [fun = '', jid = ''] = note.split(' ');
  const [, year, month, day, hour, minute, second, micro] = /^(\d{4})(..)(..)(..)(..)(..)(\d{6})/.exec(jid) ?? [];
  const started = year ? `${year}, ${MONTHS[Number(month) - 1]} ${day} ${hour}:${minute}:${second}.${micro}` : '';
  return `The function "${fun}" is running as PID ${pid} and was started at ${started} with jid ${jid}`;
}

/** Salt's sentence about the state run of another job, if there is one. */
export function otherRun(context: ReadContext): string | undefined {
  const holder = context.shared(jobsClaim).isHeld ? undefined : context.host.storage.lockHolder(lockFolder(context));
  return holder && describeHolder(holder);
}

/** One state run at a time on a minion, whichever processes start them. */
export async function exclusively<T>(context: ReadContext, waits: boolean, work: () => Promise<T>): Promise<T> {
  const claim = context.shared(jobsClaim);
  if (claim.isHeld) return work();
  const holding = async (): Promise<T> => {
    claim.isHeld = true;
    try {
      return await work();
    } finally {
      claim.isHeld = false;
    }
  };
  const note = `${context.job.fun} ${context.job.jid}`;
  const { storage } = context.host;
  if (waits) return storage.withLock(lockFolder(context), holding, note);
  const attempt = await storage.tryLock(lockFolder(context), note);
  if ('holder' in attempt) throw new RunInProgress(describeHolder(attempt.holder));
  return holding().finally(attempt.release);
}
