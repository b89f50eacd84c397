import type { Logger } from '@saltern/config';
import { parseTarget, type Subject } from '@saltern/targeting';
import type { RenderEnvironment, RenderedData } from '@saltern/template';
import { describeError, isTruthy, type Mapping, type Place, repr, str, UserError, type Value } from '@saltern/values';
import type { FileTree } from '../file-tree.ts';
import { expandSls, findSls, readTreeText, type SlsFile } from '../sls.ts';

/** One target of a top file, with what it gets. */
export interface TopEntry {
  readonly target: string;
  readonly type: string;
  /** An item such as `- dev: tools` names an environment of its own. */
  readonly items: readonly { readonly sls: string; readonly saltenv?: string }[];
  /** Entries under `subfilter`, which count when this one matches too. */
  readonly inner: readonly TopEntry[];
  readonly order: number;
  readonly ignoreMissing: boolean;
  place(): Place | undefined;
}

/** The entries of one top file, by environment. */
export type TopFile = ReadonlyMap<string, readonly TopEntry[]>;

export interface TopSource {
  readonly files: FileTree;
  readonly environment: RenderEnvironment;
  /** An included top file that is missing is an error, and not a warning. */
  readonly needsIncludes?: boolean;
}

function faultAt(data: RenderedData, path: readonly Value[], message: string): UserError {
  return new UserError(message, { place: data.placeOf(path) });
}

function entriesOf(data: RenderedData, path: readonly Value[], targets: Value): TopEntry[] {
  if (targets === null) return [];
  if (!(targets instanceof Map)) {
    throw faultAt(data, path, `'${str(path.at(-1) ?? '')}' in a top file must map targets to lists of SLS names`);
  }
  return Array.from(targets, ([target, body]) => entryOf(data, [...path, target], body));
}

function entryOf(data: RenderedData, path: readonly Value[], body: Value): TopEntry {
  const target = str(path.at(-1) ?? '');
  if (body instanceof Map) throw faultAt(data, path, `The target '${target}' must have a list of SLS names`);
  const items: { sls: string; saltenv?: string }[] = [];
  const inner: TopEntry[] = [];
  let [type, order, ignoreMissing] = ['compound', 0, false];
  for (const [index, item] of [body ?? []].flat().entries()) {
    const at = [...path, index];
    if (item === null || Array.isArray(item)) throw faultAt(data, at, `${repr(item)} is not the name of an SLS`);
    if (!(item instanceof Map)) items.push({ sls: str(item) });
    for (const [key, value] of item instanceof Map ? item : []) {
      if (key === 'match') type = str(value);
      else if (key === 'order') order = Number(str(value)) || 0;
      else if (key === 'ignore_missing') ignoreMissing = isTruthy(value);
      else if (key === 'subfilter') inner.push(...entriesOf(data, [...at, key], value));
      else if (typeof value === 'string') items.push({ sls: value, saltenv: str(key) });
      else throw faultAt(data, at, `${repr(item)} is not the name of an SLS`);
    }
  }
  return { target, type, items, inner, order, ignoreMissing, place: () => data.placeOf(path) };
}

/** An environment's top file, then those that it includes. Empty when it has none. */
export async function readTopFiles(from: TopSource, saltenv: string, topPath: string): Promise<TopFile[]> {
  const source = await readTreeText(from.files, saltenv, topPath);
  const queue: SlsFile[] = source === undefined ? [] : [{ path: topPath, source }];
  const tops: TopFile[] = [];
  for (const file of queue) {
    // Every command loads this package, and most never render.
    const { renderData } = await import('@saltern/template');
    const data = await renderData({ ...file, saltenv }, from.environment);
    const sections: Value = isTruthy(data.value) ? data.value : new Map();
    if (!(sections instanceof Map)) {
      throw new UserError('A top file must map environments to their targets', { place: { file: file.path } });
    }
    for (const pattern of [sections.get('include') ?? []].flat()) {
      for (const name of await expandSls(from.files, saltenv, str(pattern))) {
        const included = await findSls(from.files, saltenv, name);
        const lack = `${file.path}: the included top file '${name}' was not found`;
        if (!included && from.needsIncludes) throw new UserError(lack);
        if (!included) from.environment.log.warn(lack);
        else if (!queue.some(({ path }) => path === included.path)) queue.push(included);
      }
    }
    const environments = [...sections].filter(([name]) => name !== 'include');
    tops.push(new Map(environments.map(([name, targets]) => [str(name), entriesOf(data, [name], targets)])));
  }
  return tops;
}

/** The entries that fit a minion, each followed by those of its inner ones that do. */
export function matchingEntries(
  entries: Iterable<TopEntry>,
  subject: Subject,
  nodegroups: Mapping,
  log: Logger,
): TopEntry[] {
  return [...entries].flatMap((entry) => {
    const placed = (cause: UserError) =>
      new UserError(cause.message, { place: entry.place(), hint: cause.hint, cause });
    const onUnknownGroup = (fault: UserError) => log.warn(describeError(placed(fault)));
    try {
      if (!parseTarget(entry.target, entry.type, { nodegroups, onUnknownGroup }).matches(subject)) return [];
    } catch (cause) {
      throw cause instanceof UserError ? placed(cause) : cause;
    }
    return [entry, ...matchingEntries(entry.inner, subject, nodegroups, log)];
  });
}
