import { contextOver, type PartsWithoutUpstream } from '@saltern/runtime';
import { openPillarRoots, parseSaltUrl, readTopFiles, type TopEntry } from '@saltern/tree';
import { type Mapping, mapping, type Value } from '@saltern/values';

const shown = ({ type, items, ignoreMissing }: TopEntry): Value[] => [
  ...(type === 'compound' ? [] : [mapping({ match: type })]),
  ...(ignoreMissing ? [mapping({ ignore_missing: true })] : []),
  ...items.map(({ sls, saltenv }) => (saltenv === undefined ? sls : new Map([[saltenv, sls]]))),
];

/** The top files of the pillar roots as they render for a minion, merged. It runs in a render worker. */
export async function pillarTop(parts: PartsWithoutUpstream, saltenv: string): Promise<Mapping> {
  const { settings } = parts.config;
  const files = openPillarRoots(settings);
  const environment = await contextOver(parts, await parts.grains.current(), new Map(), files).renderEnvironment();
  const path = parseSaltUrl(settings.state_top)?.path ?? settings.state_top;
  const merged = new Map<string, Mapping>();
  for (const home of new Set([saltenv, ...(await files.environments())])) {
    const tops = await readTopFiles({ files, environment, needsIncludes: true }, home, path);
    for (const [name, entries] of tops.flatMap((top) => [...top]))
      merged.set(
        name,
        new Map([...(merged.get(name) ?? []), ...entries.map((one) => [one.target, shown(one)] as const)]),
      );
  }
  return merged;
}
