import { isMapping, str, type Value } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import { located } from '../high/faults.ts';

/** One item of a requisite: `pkg: nginx`, `sls: web`, or a bare `nginx`, whose type is `id`. */
export interface Reference {
  readonly type: string;
  readonly target: string;
  readonly isBare: boolean;
}

const NONE: readonly Reference[] = [];

const referenceTo = (type: Value, target: Value): Reference => ({
  type: str(type),
  target: str(target),
  isBare: false,
});

export const referenceText = ({ type, target, isBare }: Reference): string => (isBare ? target : `${type}: ${target}`);

export function warnOf(chunk: Chunk, argument: string, words: string, hint?: string): void {
  chunk.warnings.push(located(words, chunk.locate(chunk.module, argument), hint));
}

/** What one requisite of a chunk names. */
export function referencesOf(chunk: Chunk, argument: string): readonly Reference[] {
  const written = chunk.args.get(argument) ?? null;
  if (written === null) return NONE;
  if (isMapping(written)) return Array.from(written, ([type, target]) => referenceTo(type, target));
  const references: Reference[] = [];
  for (const item of Array.isArray(written) ? written : [written]) {
    if (isMapping(item)) {
      const first = references.length;
      item.forEach((target, type) => {
        const reference = referenceTo(type, target);
        if (references.length === first) references.push(reference);
        else
          warnOf(
            chunk,
            argument,
            `"${referenceText(reference)}" in ${argument} was ignored: it has no dash of its own.`,
          );
      });
    } else if (item !== null) references.push({ type: 'id', target: str(item), isBare: true });
  }
  return references;
}
