import { commonRuns } from '@saltern/text';
import type { Blame, Commit } from '../file-tree.ts';

interface Change {
  readonly facts: Map<string, string>;
  readonly lines: [number, number][];
}

const SHORT_ID_LENGTH = 8;
const LONGEST_TEXT = 200;

/** One line that can neither drive a terminal nor reorder the text around it. */
const asData = (text = ''): string =>
  [...text.slice(0, 2 * LONGEST_TEXT).replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, ' ')]
    .slice(0, LONGEST_TEXT)
    .join('')
    .trim();

const commitOf = (id: string, { facts }: Change): Commit => ({
  id: id.slice(0, SHORT_ID_LENGTH),
  author: asData(facts.get('author')),
  date: new Date(Number(facts.get('author-time')) * 1000).toJSON()?.replace('.000', '') ?? '',
  subject: asData(facts.get('summary')),
});

/** Reads `git blame --incremental`, which names a commit before its ancestors, even those of the same second. */
export function parseBlame(output: string, isShallow: boolean): Blame {
  const changes = new Map<string, Change>();
  let change: Change | undefined;
  for (const line of output.split('\n')) {
    const [, id, first, count] = /^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$/.exec(line) ?? [];
    if (id === undefined) {
      const [key = ''] = line.split(' ', 1);
      change?.facts.set(key, line.slice(key.length + 1));
      continue;
    }
    change = changes.get(id) ?? { facts: new Map(), lines: [] };
    changes.set(id, change);
    change.lines.push([Number(first), Number(first) + Number(count) - 1]);
  }
  // The oldest commit of a shallow clone is blamed for all that came before it.
  return [...changes]
    .filter(([, { facts }]) => !(isShallow && facts.has('boundary')))
    .map(([id, each]) => ({ commit: commitOf(id, each), lines: each.lines }));
}

/** A checkout may have other line ends than its commit. */
export const linesOf = (text: string): string[] => text.replace(/^\ufeff/, '').split(/\r?\n/);

/** The blame of a committed text, moved to the lines of an edited one. */
export function afterEdits(blame: Blame, committed: readonly string[], edited: readonly string[]): Blame {
  const runs = commonRuns(committed, edited);
  const uncommitted: [number, number][] = [];
  let [oldAt, newAt] = [0, 0];
  for (const { before, after, length } of [...runs, { before: committed.length, after: edited.length, length: 0 }]) {
    if (after > newAt) uncommitted.push([newAt + 1, after]);
    // An indented line that was taken out belonged to the state above it.
    else if (before > oldAt && /^\s+\S/.test(committed[oldAt] as string)) uncommitted.push([newAt, newAt]);
    [oldAt, newAt] = [before + length, after + length];
  }
  const moved = blame.map(({ commit }) => ({ commit, lines: [] as [number, number][] }));
  const ownerOf: [number, number][][] = [];
  for (const [index, { lines }] of blame.entries())
    for (const [first, last] of lines)
      for (let line = first; line <= last; line++) ownerOf[line] = moved[index]?.lines ?? [];
  for (const { before, after, length } of runs) {
    for (let step = 1; step <= length; step++) {
      const lines = ownerOf[before + step];
      const latest = lines?.at(-1);
      if (latest?.[1] === after + step - 1) latest[1]++;
      else lines?.push([after + step, after + step]);
    }
  }
  return [{ lines: uncommitted }, ...moved].filter(({ lines }) => lines.length > 0);
}
