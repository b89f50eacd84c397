import type { Mapping } from '@saltern/data';
import type { RenderEnvironment } from '@saltern/template';
import { matchingEntries, parseSaltUrl, readTopFiles, type TopEntry } from '@saltern/tree';
import type { Compile } from './input.ts';

/** An SLS name or pattern that a top file gives the minion. */
export interface Assignment {
  readonly saltenv: string;
  readonly pattern: string;
  readonly ignoreMissing: boolean;
}

async function environmentsToRead({ files, settings, saltenv = 'base', pillarenv }: Compile): Promise<Set<string>> {
  if (pillarenv) return new Set([pillarenv]);
  if (settings.pillar_source_merging_strategy === 'none') return new Set([saltenv]);
  return new Set(['base', ...(await files.environments()), saltenv]);
}

/** What the pillar top files give a minion, in the order in which it is merged. */
export async function assignments(
  compile: Compile,
  environment: RenderEnvironment,
  pillar: Mapping,
): Promise<Assignment[]> {
  const { id, grains, files, settings, pillarenv } = compile;
  const path = parseSaltUrl(settings.state_top)?.path ?? settings.state_top;
  const sections = new Map<string, Map<string, TopEntry>>();
  for (const home of await environmentsToRead(compile)) {
    for (const [saltenv, entries] of (await readTopFiles({ files, environment }, home, path)).flatMap((top) => [
      ...top,
    ])) {
      if (pillarenv && saltenv !== pillarenv) continue;
      const byTarget = sections.get(saltenv) ?? new Map<string, TopEntry>();
      for (const entry of entries) byTarget.set(entry.target, entry);
      sections.set(saltenv, byTarget);
    }
  }
  return [...sections].flatMap(([section, byTarget]) => {
    const ordered = [...byTarget.values()].sort((left, right) => left.order - right.order);
    const chosen = new Map<string, Assignment>();
    for (const { items, ignoreMissing } of matchingEntries(ordered, { id, grains, pillar }, settings.nodegroups)) {
      for (const { sls: pattern, saltenv = section } of items) {
        const key = `${saltenv}:${pattern}`;
        chosen.set(key, { saltenv, pattern, ignoreMissing: ignoreMissing || Boolean(chosen.get(key)?.ignoreMissing) });
      }
    }
    return [...chosen.values()];
  });
}
