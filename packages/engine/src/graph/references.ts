import { isMapping, str, type Value } from '@saltern/data';
import type { Chunk } from '../chunks/chunk.ts';
import { located } from '../high/faults.ts';

/** One item of a requisite: `pkg: nginx`, `sls: web`, or a bare `nginx`, whose type is `id`. */
export interface Reference {
  readonly type: string;
  readonly target: string;
  readonly isBare: boolean;
}

const NONE: readonly Reference[] = [];

const referenceTo = ([type, target]: [Value, Value]): Reference => ({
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
  if (isMapping(written)) return Array.from(written, referenceTo);
  return (Array.isArray(written) ? written : [written]).flatMap((item) => {
    if (!isMapping(item)) return item === null ? [] : [{ type: 'id', target: str(item), isBare: true }];
    const references = Array.from(item, referenceTo);
    for (const ignored of references.splice(1)) {
      warnOf(chunk, argument, `"${referenceText(ignored)}" in ${argument} was ignored: it has no dash of its own.`);
    }
    return references;
  });
}
