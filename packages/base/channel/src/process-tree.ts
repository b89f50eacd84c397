import { readdirSync, readFileSync } from 'node:fs';

interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
}

/** A process may end at any moment, and another user's cannot be signalled. */
function unlessGone<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}

function allProcesses(): Process[] {
  const pids = (unlessGone(() => readdirSync('/proc')) ?? []).map(Number).filter(Number.isInteger);
  return pids.flatMap((pid) => {
    const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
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
      unlessGone(() => process.kill(pid, 'SIGSTOP'));
    }
    next = allProcesses()
      .filter(({ pid, parent, session }) => !found.has(pid) && (found.has(parent) || found.has(session)))
      .map(({ pid }) => pid);
  }
  for (const pid of found) unlessGone(() => process.kill(pid, 'SIGKILL'));
}
