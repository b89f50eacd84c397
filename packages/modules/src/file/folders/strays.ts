import { dirname, isAbsolute, normalize } from 'node:path';
import type { InspectContext } from '@saltern/engine';
import { expandHome, type TreeEntry, walk, withoutEndSlash } from '../paths.ts';
import type { FileStep } from '../steps.ts';
import { matchesAny } from './patterns.ts';

export interface Strays {
  /** All that `clean` removes. */
  readonly all: readonly TreeEntry[];
  /** Those of them that lie in no other. */
  readonly outermost: readonly string[];
}

export const NO_STRAYS: Strays = { all: [], outermost: [] };

function requiredPaths({ state, host }: InspectContext): string[] {
  return state
    .requisites()
    .filter(({ module }) => module === 'file' || module === 'archive')
    .map(({ name }) => withoutEndSlash(normalize(expandHome(name, host))))
    .filter((path) => isAbsolute(path));
}

/**
 * What `clean` removes from a folder. It spares `managed`, what a pattern matches, what a required state names with all
 * under it, and the folders that lead to any of these.
 */
export function findStrays(
  context: InspectContext,
  root: string,
  excluded: readonly string[],
  managed: readonly string[] = [],
): Strays {
  const required = new Set(requiredPaths(context));
  const isExcluded = matchesAny(excluded);
  const isSpared = ({ path, relativePath }: TreeEntry): boolean => required.has(path) || isExcluded(relativePath);
  const entries = walk(context.host.files, root, (folder) => !isSpared(folder));
  const kept = new Set<string>();
  for (const start of [...required, ...managed, ...entries.filter(isSpared).map(({ path }) => path)]) {
    for (let path = start; !kept.has(path); path = dirname(path)) kept.add(path);
  }
  const all = entries.filter(({ path }) => !kept.has(path));
  const outermost = all.filter(({ path, depth }) => depth === 1 || kept.has(dirname(path))).map(({ path }) => path);
  return { all, outermost };
}

export const removalSteps = (root: string, { outermost }: Strays): FileStep[] =>
  outermost.map((path) => ({ action: { do: 'remove', path, root } }));
