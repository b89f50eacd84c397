import { createHash } from 'node:crypto';
import type { Mirror, Refs } from './mirror.ts';

export type RefType = 'branch' | 'tag' | 'sha';

/** What each mirror served at one moment, by its key. */
export type Revision = ReadonlyMap<string, Refs>;

export const isShaLike = (name: string): boolean => /^[0-9a-f]{4,40}$/i.test(name);

export function revisionText(revision: Revision): string {
  return JSON.stringify([...revision.keys()].sort().map((key) => [key, [...(revision.get(key) ?? [])]]));
}

export const revisionId = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);

export function parseRevision(text: string): Revision {
  const mirrors: [string, [string, string][]][] = JSON.parse(text);
  return new Map(mirrors.map(([key, refs]) => [key, new Map(refs)]));
}

/** The commit that a name stands for, as the first of these types that has it. No ref can take the place of a whole id. */
export async function commitNamed(
  name: string | undefined,
  types: readonly RefType[],
  mirror: Mirror,
  refs: Refs,
): Promise<string | undefined> {
  if (name === undefined) return undefined;
  const isWholeId = name.length === 40 && isShaLike(name) && types.includes('sha');
  for (const type of isWholeId ? ['sha'] : types) {
    const commit = type === 'sha' && isShaLike(name) ? await mirror.objects.commit(name) : refs.get(`${type} ${name}`);
    if (commit !== undefined) return commit;
  }
  return undefined;
}
