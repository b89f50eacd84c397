import { setTimeout as sleep } from 'node:timers/promises';
import { type MinionSettings, minionDaemonOf } from '@saltern/config';
import { UserError } from '@saltern/values';

const POLL_MS = 100;

export function runningDaemon(settings: MinionSettings): number {
  const pid = minionDaemonOf(settings)?.pid;
  if (pid === undefined) throw new UserError('No minion daemon is running');
  return pid;
}

export async function becomesTrue(condition: () => boolean, withinSeconds: number): Promise<boolean> {
  for (const giveUpAt = performance.now() + withinSeconds * 1000; !condition(); await sleep(POLL_MS))
    if (performance.now() >= giveUpAt) return false;
  return true;
}
