import type { TreeSettings } from '@saltern/config';
import type { Subject } from '@saltern/targeting';
import { append } from '@saltern/values';
import type { TopMatches } from '../file-tree.ts';
import { parseSaltUrl } from '../url.ts';
import { matchingEntries, readTopFiles, type TopEntry, type TopFile, type TopSource } from './file.ts';

interface TopRequest extends TopSource {
  readonly settings: TreeSettings;
  /** Only this environment's top file is read, and only its own section of it. */
  readonly saltenv?: string;
  /** In place of `state_top`. */
  readonly topFile?: string;
  readonly subject: Subject;
}

/** The top files that were read, by the environment that they lie in. */
type TopsByEnvironment = ReadonlyMap<string, readonly TopFile[]>;
type Section = readonly [saltenv: string, entries: readonly TopEntry[]];

const sectionsIn = (tops: readonly TopFile[] = []): Section[] => tops.flatMap((top) => [...top]);

const sectionsFor = (saltenv: string, tops: readonly TopFile[] | undefined): Section[] =>
  sectionsIn(tops).filter(([name]) => name === saltenv);

/** Which sections count under each `top_file_merging_strategy`. */
function chooseSections(tops: TopsByEnvironment, settings: TreeSettings): Section[] {
  if (settings.top_file_merging_strategy === 'merge_all') return [...tops.values()].flatMap((own) => sectionsIn(own));
  if (settings.top_file_merging_strategy === 'same') {
    return [...tops].flatMap(([name, own]) => sectionsFor(name, own.length > 0 ? own : tops.get(settings.default_top)));
  }
  const fromBase = sectionsIn(tops.get('base'));
  const others = [...tops].filter(([name]) => !fromBase.some(([defined]) => defined === name));
  return [...fromBase, ...others.flatMap(([name, own]) => sectionsFor(name, own))];
}

function joinEntries(earlier: TopEntry, later: TopEntry): TopEntry {
  const added = later.items.filter(({ sls }) => !earlier.items.some((item) => item.sls === sls));
  return { ...later, type: later.type === 'compound' ? earlier.type : later.type, items: [...earlier.items, ...added] };
}

/** A target that a later file repeats keeps its place, and takes that file's list; under `merge_all`, both lists. */
function joinSections(sections: readonly Section[], keepBoth: boolean): Map<string, Map<string, TopEntry>> {
  const joined = new Map<string, Map<string, TopEntry>>();
  for (const [saltenv, entries] of sections) {
    const byTarget = joined.get(saltenv) ?? new Map<string, TopEntry>();
    joined.set(saltenv, byTarget);
    for (const entry of entries) {
      const earlier = keepBoth ? byTarget.get(entry.target) : undefined;
      byTarget.set(entry.target, earlier ? joinEntries(earlier, entry) : entry);
    }
  }
  return joined;
}

function environmentsToRead(known: readonly string[], { env_order, state_top_saltenv }: TreeSettings): string[] {
  if (state_top_saltenv) return [state_top_saltenv];
  return [...new Set(env_order.length > 0 ? env_order.filter((name) => known.includes(name)) : ['base', ...known])];
}

/**
 * The SLS names that the state top files give a minion; as in Salt, once for each target that has them.
 * A broken file or target is a `UserError` with its place.
 */
export async function matchTopFiles(request: TopRequest): Promise<TopMatches> {
  const { settings, subject, topFile = settings.state_top } = request;
  const only = request.saltenv ?? settings.saltenv;
  const path = parseSaltUrl(topFile)?.path ?? topFile;
  const tops = new Map<string, TopFile[]>();
  for (const name of only ? [only] : environmentsToRead(await request.files.environments(), settings)) {
    tops.set(name, await readTopFiles(request, name, path));
  }
  const sections = only ? sectionsFor(only, tops.get(only)) : chooseSections(tops, settings);
  const matches: TopMatches = new Map();
  for (const [section, entries] of joinSections(sections, settings.top_file_merging_strategy === 'merge_all')) {
    for (const { items } of matchingEntries(entries.values(), subject, settings.nodegroups, request.environment.log)) {
      for (const { sls, saltenv = section } of items) {
        append(matches, saltenv, sls);
      }
    }
  }
  return matches;
}
