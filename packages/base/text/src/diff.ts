import { isUtf8 } from 'node:buffer';
import { commonRuns } from './common-runs.ts';

const CONTEXT_LINES = 3;
const SNIFFED_BYTES = 2048;

/** No diff is made of a larger file. */
export const LARGEST_DIFFED_BYTES = 4 * 1024 * 1024;

interface Edit {
  readonly sign: ' ' | '-' | '+';
  readonly line: string;
}

/** Lines with their ends. */
export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

const signed = (sign: Edit['sign'], lines: readonly string[]): Edit[] => lines.map((line) => ({ sign, line }));

function editsBetween(before: readonly string[], after: readonly string[]): Edit[] {
  const end = { before: before.length, after: after.length, length: 0 };
  let [oldAt, newAt] = [0, 0];
  return [...commonRuns(before, after), end].flatMap((run) => {
    const [removed, added] = [before.slice(oldAt, run.before), after.slice(newAt, run.after)];
    [oldAt, newAt] = [run.before + run.length, run.after + run.length];
    return [...signed('-', removed), ...signed('+', added), ...signed(' ', before.slice(run.before, oldAt))];
  });
}

/** The stretches of edits to show, each as its first index and the one after its last. */
function hunksOf(edits: readonly Edit[]): [number, number][] {
  const hunks: [number, number][] = [];
  for (const [at, { sign }] of edits.entries()) {
    if (sign === ' ') continue;
    const [start, end] = [Math.max(0, at - CONTEXT_LINES), Math.min(edits.length, at + 1 + CONTEXT_LINES)];
    const last = hunks.at(-1);
    if (last && start <= last[1]) last[1] = end;
    else hunks.push([start, end]);
  }
  return hunks;
}

function range(linesBefore: number, length: number): string {
  if (length === 1) return String(linesBefore + 1);
  return `${length === 0 ? linesBefore : linesBefore + 1},${length}`;
}

/** The lines of a unified diff. Headers end in a newline; the others end as they were given. None if all is equal. */
export function diffLines(before: readonly string[], after: readonly string[], names = ['', '']): string[] {
  const edits = editsBetween(before, after);
  const lines: string[] = [];
  let [oldSeen, newSeen, shownTo] = [0, 0, 0];
  for (const [start, end] of hunksOf(edits)) {
    const hunk = edits.slice(start, end);
    const oldLength = hunk.filter(({ sign }) => sign !== '+').length;
    const newLength = hunk.filter(({ sign }) => sign !== '-').length;
    const skipped = start - shownTo;
    lines.push(`@@ -${range(oldSeen + skipped, oldLength)} +${range(newSeen + skipped, newLength)} @@\n`);
    for (const { sign, line } of hunk) lines.push(sign + line);
    [oldSeen, newSeen, shownTo] = [oldSeen + skipped + oldLength, newSeen + skipped + newLength, end];
  }
  return lines.length === 0 ? [] : [`--- ${names[0]}\n`, `+++ ${names[1]}\n`, ...lines];
}

/** The diff as Salt prints it, or nothing for equal texts. */
export function unifiedDiff(before: string, after: string, names?: [string, string]): string {
  return diffLines(splitLines(before), splitLines(after), names).join('');
}

/** Judged by its start: text has no NUL, and is UTF-8 or mostly printable ASCII. */
export function isBinary(bytes: Uint8Array): boolean {
  const start = bytes.subarray(0, SNIFFED_BYTES);
  if (start.includes(0)) return true;
  // The cut may fall inside a character.
  const cuts = bytes.length < SNIFFED_BYTES ? [0] : [0, 1, 2, 3];
  if (cuts.some((cut) => isUtf8(start.subarray(0, start.length - cut)))) return false;
  return start.filter((byte) => byte > 126 || byte < 8).length > 0.3 * start.length;
}
