import type { RenderEnvironment } from '@saltern/template';
import { ANY_ENVIRONMENT, matchingEntries, parseSaltUrl, readTopFiles, type TopEntry } from '@saltern/tree';
import type { Mapping } from '@saltern/values';
import { environmentsToRead, noteSought } from './environments.ts';
import type { Compile } from './input.ts';

/** An SLS name or pattern that a top file gives the minion. */
interface Assignment {
  readonly saltenv: string;
  readonly pattern: string;
  readonly ignoreMissing: boolean;
}

/** An environment that the roots lack is a mistake, unless they hold no pillar at all or another source has it. */
async function noteEnvironment(
  compile: Compile,
  topPath: string,
  hasSection: (name: string) => boolean,
): Promise<void> {
  const { files, settings, pillarenv, saltenv = 'base' } = compile;
  const named = await files.environments();
  const asked = pillarenv || (named.length === 0 ? saltenv : undefined);
  if (asked === undefined) return;
  let isInUse = settings.pillar_roots.has(ANY_ENVIRONMENT);
  for (const name of named) isInUse ||= (await files.find(name, topPath)) !== undefined;
  if (isInUse) noteSought(compile, asked, named.includes(asked) || hasSection(asked));
}

/** What the pillar top files give a minion, in the order in which it is merged. */
export async function assignments(
  compile: Compile,
  environment: RenderEnvironment,
  pillar: Mapping,
): Promise<Assignment[]> {
  const { id, grains, files, settings, pillarenv, log } = compile;
  const path = parseSaltUrl(settings.state_top)?.path ?? settings.state_top;
  const sections = new Map<string, Map<string, TopEntry>>();
  for (const home of environmentsToRead(compile)) {
    const tops = await readTopFiles({ files, environment, needsIncludes: true }, home, path);
    for (const [saltenv, entries] of tops.flatMap((top) => [...top])) {
      if (pillarenv && saltenv !== pillarenv) continue;
      const byTarget = sections.get(saltenv) ?? new Map<string, TopEntry>();
      for (const entry of entries) byTarget.set(entry.target, entry);
      sections.set(saltenv, byTarget);
    }
  }
  await noteEnvironment(compile, path, (name) => sections.has(name));
  return [...sections].flatMap(([section, byTarget]) => {
    const ordered = [...byTarget.values()].sort((left, right) => left.order - right.order);
    const chosen = new Map<string, Assignment>();
    for (const { items, ignoreMissing } of matchingEntries(ordered, { id, grains, pillar }, settings.nodegroups, log)) {
      for (const { sls: pattern, saltenv = section } of items) {
        const key = `${saltenv}:${pattern}`;
        chosen.set(key, { saltenv, pattern, ignoreMissing: ignoreMissing || Boolean(chosen.get(key)?.ignoreMissing) });
      }
    }
    return [...chosen.values()];
  });
}
