import { diffLines } from '@saltern/text';
import type { LineShower } from './lines.ts';

export interface Side {
  readonly lines: readonly string[];
  readonly show: LineShower;
}

/** The real lines decide what differs, and each is shown as its side allows. */
export function shownDiff(before: Side, after: Side): string {
  const shown: string[] = [];
  let [oldAt, newAt] = [0, 0];
  for (const line of diffLines(before.lines, after.lines)) {
    const [, oldStart, newStart] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    if (oldStart !== undefined) {
      [oldAt, newAt] = [Number(oldStart) - 1, Number(newStart) - 1];
      shown.push(line);
    } else if (shown.length > 0) {
      const old = line[0] === '+' ? undefined : before.show(oldAt++);
      const fresh = line[0] === '-' ? undefined : after.show(newAt++);
      // A line that both have may have come from the pillar in only one.
      const text = fresh === undefined || (old?.includes('<pillar') && !fresh.includes('<pillar')) ? old : fresh;
      shown.push(`${line[0]}${text}\n${line.endsWith('\n') ? '' : '\\ No newline at end of file\n'}`);
    }
  }
  return shown.join('');
}
