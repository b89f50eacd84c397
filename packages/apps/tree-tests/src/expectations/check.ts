import type { CompiledMinion } from '@saltern/impact';
import { equals, isMapping, keyIn, type Value } from '@saltern/values';
import type { Spelling } from '../spelling.ts';

export interface Failure {
  /** In the test file. */
  readonly line: number;
  readonly message: string;
}

/** A test's minion, and what shows whether something that it lacks could be there at all. */
export interface Subject extends CompiledMinion {
  spelling(): Promise<Spelling>;
  /** The minions of all tests of its file, whether or not those are selected. */
  neighbours(): AsyncIterable<CompiledMinion>;
}

export type Check = (compiled: Subject) => Failure[] | Promise<Failure[]>;

const MOST_LINES = 40;

export const failure = ({ line }: { readonly line: number }, message: string): Failure[] => [{ line, message }];

/** To Python, and so to `equals`, True is 1. To a program that reads a file it is not. */
export function isSame(found: Value, expected: Value): boolean {
  if (!equals(found, expected)) return false;
  if (Array.isArray(found) && Array.isArray(expected))
    return found.every((item, at) => isSame(item, expected[at] ?? null));
  if (isMapping(found) && isMapping(expected))
    return [...found].every(([key, item]) => isSame(item, expected.get(keyIn(expected, key)) ?? null));
  return (typeof found === 'boolean') === (typeof expected === 'boolean');
}

export const mismatch = (what: string, expected: string, found: string): string =>
  `${what}\n  expected: ${expected}\n  found:    ${found}`;

/** Lines to stand under a message. */
export function excerpt(text: string): string {
  const lines = text.replace(/\n$/, '').split('\n');
  const rest = lines.length > MOST_LINES ? [`... and ${lines.length - MOST_LINES} more lines`] : [];
  return [...lines.slice(0, MOST_LINES), ...rest].map((line) => `  ${line}`).join('\n');
}

export async function failuresOf<Checked>(
  checks: readonly ((subject: Checked) => Failure[] | Promise<Failure[]>)[],
  subject: Checked,
): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (const check of checks) failures.push(...(await check(subject)));
  return failures;
}
