import { readdirSync, readFileSync } from 'node:fs';
import { unlessThrown } from '@saltern/values';

interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
}

function allProcesses(): Process[] {
  const pids = (unlessThrown(() => readdirSync('/proc')) ?? []).map(Number).filter(Number.isInteger);
  return pids.flatMap((pid) => {
    // A process may end at any moment.
    const stat = unlessThrown(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
    const [, parent, , session] = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? [];
    return stat ? [{ pid, parent: Number(parent), session: Number(session) }] : [];
  });
}

/**
 * Kills a running session leader and all that it has started. Process groups would not do: commands get sessions of
 * their own, and `timeout` makes a group within one. Each is stopped first, so that none can start another unseen.
 */
export function killProcessTree(leader: number): void {
  const found = new Set<number>();
  for (let next = [leader]; next.length > 0; ) {
    for (const pid of next) {
      found.add(pid);
      unlessThrown(() => process.kill(pid, 'SIGSTOP'));
    }
    next = allProcesses()
      .filter(({ pid, parent, session }) => !found.has(pid) && (found.has(parent) || found.has(session)))
      .map(({ pid }) => pid);
  }
  // Another user's cannot be signalled.
  for (const pid of found) unlessThrown(() => process.kill(pid, 'SIGKILL'));
}
