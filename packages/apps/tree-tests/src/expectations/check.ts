import type { CompiledMinion } from '@saltern/impact';

export interface Failure {
  /** In the test file. */
  readonly line: number;
  readonly message: string;
}

export type Check = (compiled: CompiledMinion) => Failure[] | Promise<Failure[]>;

const MOST_LINES = 40;

export const failure = ({ line }: { readonly line: number }, message: string): Failure[] => [{ line, message }];

export const mismatch = (what: string, expected: string, found: string): string =>
  `${what}\n  expected: ${expected}\n  found:    ${found}`;

/** Lines to stand under a message. */
export function excerpt(text: string): string {
  const lines = text.replace(/\n$/, '').split('\n');
  const rest = lines.length > MOST_LINES ? [`... and ${lines.length - MOST_LINES} more lines`] : [];
  return [...lines.slice(0, MOST_LINES), ...rest].map((line) => `  ${line}`).join('\n');
}

export async function failuresOf<Subject>(
  checks: readonly ((subject: Subject) => Failure[] | Promise<Failure[]>)[],
  subject: Subject,
): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (const check of checks) failures.push(...(await check(subject)));
  return failures;
}
