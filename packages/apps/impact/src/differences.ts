import { isUtf8 } from 'node:buffer';
import { diffLines, isBinary, LARGEST_DIFFED_BYTES, splitLines } from '@saltern/text';
import { append, compareText, equals, isMapping, type Mapping, str, typeName, type Value } from '@saltern/values';
import { bytesIn, type Contents, pathOf } from './compile/contents.ts';
import type { Highstate, State } from './compile/highstate.ts';
import type { ImpactGroup } from './report.ts';
import { type Side, shownDiff } from './showing/diff.ts';
import type { Shown } from './showing/shown.ts';

export type Changes = Omit<ImpactGroup, 'minions'>;

export interface Compiled {
  readonly highstate: Highstate;
  readonly shown: Shown;
  /** For a diff or a message: the last step of both revisions. */
  finish(text: string): string;
}

interface Managed {
  readonly state: State;
  readonly contents: Contents;
}

/** Stricter than Python's `==`: `1` and `True` print differently, and so do mappings in another order. */
function isSame(one: Value, other: Value): boolean {
  if (Object.is(one, other)) return true;
  if (isMapping(one)) return isMapping(other) && isSame([...one], [...other]);
  if (!Array.isArray(one)) return typeName(one) === typeName(other) && equals(one, other);
  return (
    Array.isArray(other) && one.length === other.length && one.every((item, at) => isSame(item, other[at] as Value))
  );
}

function differingKeys(before: Value | undefined, after: Value | undefined, path: readonly string[] = []): string[] {
  const [old, fresh] = [before, after].map((value) => (isMapping(value) ? value : new Map())) as [Mapping, Mapping];
  const keys = [...new Set([...old.keys(), ...fresh.keys()])];
  const inner = keys.flatMap((key) => differingKeys(old.get(key), fresh.get(key), [...path, str(key)]));
  const isLeaf = (value?: Value): boolean => value !== undefined && !isMapping(value);
  const isAlike =
    before !== undefined && after !== undefined && ((isMapping(before) && isMapping(after)) || isSame(before, after));
  return isAlike || (inner.length > 0 && !isLeaf(before) && !isLeaf(after)) ? inner : [path.join(':'), ...inner];
}

function holdsSame(one: Contents, other: Contents): boolean {
  if (one.made === undefined && other.made === undefined) return one.file?.sha256() === other.file?.sha256();
  return one.made === other.made || bytesIn(one).equals(bytesIn(other));
}

const doesSame = (one: State, other?: State): boolean =>
  other !== undefined &&
  isSame(one.essence, other.essence) &&
  one.files.length === other.files.length &&
  one.files.every(
    (file, at) => file.within === other.files[at]?.within && holdsSame(file, other.files[at] as Contents),
  );

function byId(states: readonly State[]): Map<string, State[]> {
  const found = new Map<string, State[]>();
  for (const state of states) append(found, state.chunk.id, state);
  return found;
}

/** Of the IDs that both have, the fewest that have left their turn. */
function moved(before: Map<string, unknown>, after: Map<string, unknown>): Set<string> {
  const [old, fresh] = [
    [...before.keys()].filter((id) => after.has(id)),
    [...after.keys()].filter((id) => before.has(id)),
  ];
  if (old.every((id, at) => id === fresh[at])) return new Set();
  return new Set(
    diffLines(old, fresh)
      .slice(2)
      .flatMap((line) => (line.startsWith('+') ? line.slice(1) : [])),
  );
}

const byPath = (states: readonly State[]): Map<string, Managed> =>
  new Map(
    states.flatMap((state) => state.files.map((contents) => [pathOf(state.chunk, contents), { state, contents }])),
  );

/** Text where there can be no diff. */
async function sideOf(file: Managed | undefined, { shown }: Compiled): Promise<Side | string> {
  if (!file) return { lines: [], show: () => '' };
  const { state, contents } = file;
  if ((contents.made?.length ?? contents.file?.size ?? 0) > LARGEST_DIFFED_BYTES) return 'Replace large file';
  const bytes = bytesIn(contents);
  if (contents.made instanceof Uint8Array || isBinary(bytes)) return 'Replace binary file';
  const lines = splitLines(bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1'));
  const show = await shown.linesOf(state.chunk, contents, lines);
  return typeof show === 'string' ? show : { lines, show };
}

async function diffsOf(
  old: Map<string, Managed>,
  fresh: Map<string, Managed>,
  paths: string[],
  from: Compiled,
  to: Compiled,
) {
  const diffs: [path: string, diff: string][] = [];
  for (const path of paths) {
    const [was, is] = [old.get(path), fresh.get(path)];
    const [before, after] = [await sideOf(was, from), await sideOf(is, to)];
    const diff =
      typeof before === 'string' ? before : typeof after === 'string' ? after : to.finish(shownDiff(before, after));
    const { state, contents } = (is ?? was) as Managed;
    diffs.push([pathOf({ name: await (is ? to : from).shown.nameOf(state.chunk, 'name') }, contents), diff]);
  }
  const joined = new Map<string, string>();
  // Paths that are hidden may read alike.
  for (const [path, diff] of diffs.sort(([a, x], [b, y]) => compareText(a, b) || compareText(x, y)))
    joined.set(path, (joined.get(path) ?? '') + diff);
  return Object.fromEntries(joined);
}

/** What may be shown of the differences, or `undefined` if there are none. All is new after a revision that failed. */
export async function changesBetween(from: Compiled, to: Compiled): Promise<Changes | undefined> {
  const hadFailed = from.highstate.faults.length > 0;
  const oldStates = hadFailed ? [] : from.highstate.states;
  const [before, after] = [byId(oldStates), byId(to.highstate.states)];
  const hasMoved = moved(before, after);
  const added = [...after].filter(([id]) => !before.has(id));
  const removed = [...before].filter(([id]) => !after.has(id));
  const changed = [...after].filter(([id, states]) => {
    const old = before.get(id);
    return (
      old &&
      (hasMoved.has(id) || old.length !== states.length || !old.every((state, at) => doesSame(state, states[at])))
    );
  });
  const pillar = differingKeys(from.highstate.pillar ?? new Map(), to.highstate.pillar).sort(compareText);
  if (!hadFailed && added.length + removed.length + changed.length + pillar.length === 0) return undefined;

  const [old, fresh] = [byPath(oldStates), byPath(to.highstate.states)];
  const paths = [
    ...[...fresh].filter(
      ([path, { contents }]) => !old.has(path) || !holdsSame((old.get(path) as Managed).contents, contents),
    ),
    // A file that is no longer managed stays as it is, unless its folder still is.
    ...[...old].filter(
      ([path, { state, contents }]) => !fresh.has(path) && contents.within && after.has(state.chunk.id),
    ),
  ].map(([path]) => path);
  async function namesOf(states: [string, State[]][], { shown }: Compiled): Promise<string[]> {
    const names: string[] = [];
    for (const [, [first]] of states) names.push(await shown.nameOf((first as State).chunk, 'id'));
    return names.sort(compareText);
  }
  return {
    added: await namesOf(added, to),
    removed: await namesOf(removed, from),
    changed: await namesOf(changed, to),
    files: await diffsOf(old, fresh, paths, from, to),
    pillar,
  };
}
