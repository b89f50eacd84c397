import { ANY_ENVIRONMENT } from '@saltern/tree';
import { repr } from '@saltern/values';
import type { Compile } from './input.ts';

/** Top files write the name into their YAML as `{{ saltenv }}`, where a minion's text must not become a target. */
const isPlainName = (name: string): boolean => /^[\p{L}\p{N}_][\p{L}\p{N}_.+@/=-]*$/u.test(name);

export function nameFaults({ saltenv, pillarenv, settings }: Compile): string[] {
  const isConfigured = (name: string): boolean => settings.pillar_roots.has(name) || settings.file_roots.has(name);
  return [saltenv, pillarenv]
    .filter((name) => name && !isConfigured(name) && !isPlainName(name))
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
