import { readFileSync } from 'node:fs';

/** Whether a process, or one below it, wants a processor or the disk just now. Where that cannot be told, it does. */
export function isComputing(pid: number | undefined, isBelow = false): boolean {
  try {
    const read = (name: string): string => readFileSync(`/proc/${pid}/task/${pid}/${name}`, 'latin1');
    const stat = read('stat');
    if ('RD'.includes(stat.charAt(stat.lastIndexOf(')') + 2))) return true;
    return (read('children').match(/\d+/g) ?? []).some((child) => isComputing(Number(child), true));
  } catch {
    // One below it has ended meanwhile.
    return !isBelow;
  }
}
