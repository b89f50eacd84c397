import { existsSync, lstatSync } from 'node:fs';
import { isGlob, repr } from '@saltern/data';
import type { Compile } from './input.ts';

export const ANY_ENVIRONMENT = '__env__';

/** Top files write the name into their YAML as `{{ saltenv }}`, where a minion's text must not become a target. */
const PLAIN_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.+@/=-]*$/u;

export function nameFaults({ saltenv, pillarenv, settings }: Compile): string[] {
  const isConfigured = (name: string): boolean => settings.pillar_roots.has(name) || settings.file_roots.has(name);
  return [saltenv, pillarenv]
    .filter((name) => name && !PLAIN_NAME.test(name) && !isConfigured(name))
    .map((name) => `The name of an environment can hold only letters, digits and _.+@/=-, unlike ${repr(name ?? '')}`);
}

/** The environments whose top files are read. `__env__` stands for just the one that is asked for. */
export function environmentsToRead({ settings, saltenv = 'base', pillarenv }: Compile): string[] {
  if (pillarenv) return [pillarenv];
  if (settings.pillar_source_merging_strategy === 'none') return [saltenv];
  const named = [...settings.pillar_roots.keys()].filter((name) => name !== ANY_ENVIRONMENT);
  return [...new Set([...(named.includes('base') ? ['base'] : []), ...named, saltenv])];
}

export function noteSought({ sought }: Compile, name: string, isFound: boolean): void {
  sought.set(name, isFound || Boolean(sought.get(name)));
}

/** Of a root, the folders that are the same for every environment and hold no pattern. */
function fixedPartOf(root: string): string {
  const parts = root.split('/');
  const varying = parts.findIndex((part) => isGlob(part) || part.includes(ANY_ENVIRONMENT));
  return varying < 0 ? root : parts.slice(0, varying).join('/') || '.';
}

/** A root that is not there may be a disk that is not mounted. Only the default one may have never been made. */
export function rootFaults(compile: Compile): string[] {
  const { pillar_roots } = compile.settings;
  const isMissing = (root: string): boolean =>
    !existsSync(`${root}/`) && !(compile.hasDefaultRoots && !lstatSync(root, { throwIfNoEntry: false }));
  return environmentsToRead(compile)
    .flatMap((name) => pillar_roots.get(name) ?? pillar_roots.get(ANY_ENVIRONMENT) ?? [])
    .map(fixedPartOf)
    .filter(isMissing)
    .map((root) => `The folder '${root}' in pillar_roots does not exist`);
}
