import { setTimeout as sleep } from 'node:timers/promises';
import { type CommandResult, complaintOf, type ReadContext } from '@saltern/kit';
import { UserError } from '@saltern/values';

const RETRY_MS = 500;

/** Repeats a command while it fails for another process's lock, and gives its output once it has succeeded. */
export async function outwaitLock(
  { settings }: ReadContext,
  isLockedOut: (result: CommandResult) => boolean,
  attempt: () => Promise<CommandResult>,
): Promise<string> {
  const deadline = performance.now() + settings.pkg_lock_timeout * 1000;
  for (;;) {
    const result = await attempt();
    if (result.status === 0) return result.stdout;
    if (!isLockedOut(result)) throw new UserError(complaintOf(result));
    if (performance.now() >= deadline) {
      const waited = `Another process still holds the package manager's lock after ${settings.pkg_lock_timeout} seconds`;
      throw new UserError(`${waited}: ${complaintOf(result)}`);
    }
    await sleep(RETRY_MS);
  }
}

/** Takes a command out of the minion's systemd unit, so that an upgrade which restarts the minion is not cut off. */
export function inOwnScope({ host }: ReadContext, argv: readonly string[]): readonly string[] {
  const isService = host.process.env.INVOCATION_ID !== undefined && host.process.uid === 0;
  const canLeave = isService && host.files.status('/run/systemd/system') && host.commands.which('systemd-run');
  return canLeave ? ['systemd-run', '--scope', '--quiet', '--', ...argv] : argv;
}
