import { readFileSync } from 'node:fs';
import { errorCode } from '@saltern/values';

let boot: string | undefined;

/** When the process started, and in which boot. Empty without /proc, and `undefined` once it has ended. */
function birthOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (errorCode(error) === 'ESRCH') return undefined;
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    boot ??= readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8);
    return state === 'Z' ? undefined : `${boot}${fields[18]}`;
  } catch {
    return '';
  }
}

/** Names a process so that a later one with the same pid is not taken for it. Safe in a file name. */
export const markOf = (pid: number): string => `${pid}-${birthOf(pid) ?? 'ended'}`;

export const pidOf = (mark: string): number => Number.parseInt(mark, 10);

export const isAlive = (mark: string): boolean => pidOf(mark) > 0 && mark === `${pidOf(mark)}-${birthOf(pidOf(mark))}`;
