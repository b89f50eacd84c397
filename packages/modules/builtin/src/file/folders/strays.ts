import { dirname, isAbsolute, normalize } from 'node:path';
import {
  expandHome,
  type InspectContext,
  matchesAny,
  type StateIdentity,
  type TreeEntry,
  walk,
  withoutEndSlash,
} from '@saltern/kit';
import type { FileStep } from '../steps.ts';

export interface Strays {
  /** All that `clean` removes. */
  readonly all: readonly TreeEntry[];
  /** Those of them that lie in no other. */
  readonly outermost: readonly string[];
}

export const NO_STRAYS: Strays = { all: [], outermost: [] };

const createClaims = (): Map<string, readonly string[]> => new Map();

const claimKey = ({ id, name }: StateIdentity): string => `${id}\0${name}`;

/** Tells which paths in its folder the running state manages, for a later `clean` that requires it. */
export function claim(context: InspectContext, paths: readonly string[]): void {
  context.shared(createClaims).set(claimKey(context.state), paths);
}

/** What the required states manage: the paths that one has claimed, or else its name with all under it. */
function requiredPaths(context: InspectContext): { whole: Set<string>; claimed: string[] } {
  const claims = context.shared(createClaims);
  const states = context.state.requisites().filter(({ module }) => module === 'file' || module === 'archive');
  const claimOf = (state: StateIdentity): readonly string[] | undefined =>
    state.fun === 'recurse' ? claims.get(claimKey(state)) : undefined;
  const named = states
    .filter((state) => claimOf(state) === undefined)
    .map(({ name }) => withoutEndSlash(normalize(expandHome(name, context.host))));
  return {
    whole: new Set(named.filter((path) => isAbsolute(path))),
    claimed: states.flatMap((state) => claimOf(state) ?? []),
  };
}

/**
 * What `clean` removes from a folder. It spares `managed`, what a pattern matches, what a required state manages,
 * and the folders that lead to any of these.
 */
export function findStrays(
  context: InspectContext,
  root: string,
  excluded: readonly string[],
  managed: readonly string[] = [],
): Strays {
  const { whole: required, claimed } = requiredPaths(context);
  if (required.has(root)) return NO_STRAYS;
  const isExcluded = matchesAny(excluded);
  const isSpared = ({ path, relativePath }: TreeEntry): boolean => required.has(path) || isExcluded(relativePath);
  const entries = walk(context.host.files, root, (folder) => !required.has(folder.path));
  const kept = new Set<string>();
  for (const start of [...required, ...claimed, ...managed, ...entries.filter(isSpared).map(({ path }) => path)]) {
    for (let path = start; !kept.has(path); path = dirname(path)) kept.add(path);
  }
  const all = entries.filter(({ path }) => !kept.has(path));
  const outermost = all.filter(({ path, depth }) => depth === 1 || kept.has(dirname(path))).map(({ path }) => path);
  return { all, outermost };
}

export const removalSteps = (root: string, { outermost }: Strays): FileStep[] =>
  outermost.map((path) => ({ action: { do: 'remove', path, root } }));
