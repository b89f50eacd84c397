import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from '@saltern/config';
import { messageOf } from '@saltern/values';

const NOTIFY_TIMEOUT_MS = 10_000;

/** No job or program that a daemon starts may speak for it. */
function takeFromEnvironment(name: string): string | undefined {
  const value = process.env[name];
  delete process.env[name];
  return value;
}

const statusFolder = takeFromEnvironment('SALTERN_STATUS_DIR');
const notifySocket = takeFromEnvironment('NOTIFY_SOCKET');

/** In a unit that `saltern service` has written. */
export const isInOwnUnit = statusFolder !== undefined;

/** systemd names the one process that it started; a container's first process is its engine's to restart. */
export const isSupervised = (): boolean =>
  isInOwnUnit || process.env.SYSTEMD_EXEC_PID === String(process.pid) || process.ppid === 0;

/**
 * Leaves the file that our units wait for after a start and a reload. It is empty, so a full disk takes it too.
 * `Type=notify` would let jobs speak for the daemon, and a systemd before 246 may lose what `systemd-notify` sends.
 */
export function reportOutcome(outcome: 'ok' | 'failed', log: Logger): void {
  try {
    if (statusFolder) writeFileSync(join(statusFolder, outcome), '');
  } catch (error) {
    log.error(`Cannot tell systemd how the daemon is: ${messageOf(error)}`);
  }
}

/** For another's unit with `Type=notify` and `NotifyAccess=all`, such as Salt's. Node has no datagram Unix sockets. */
export function notifyReady(log: Logger): void {
  if (!notifySocket) return;
  const options = { env: { ...process.env, NOTIFY_SOCKET: notifySocket }, timeout: NOTIFY_TIMEOUT_MS };
  execFile('systemd-notify', ['--ready'], options, (error) => {
    if (error) log.error(`Cannot tell systemd that the daemon has started: ${messageOf(error)}`);
  });
}
