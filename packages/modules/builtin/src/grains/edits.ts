import type { Context } from '@saltern/kit';
import { equals, isCollection, isMapping, lookupParts, type Mapping, str, type Value } from '@saltern/values';

/** A decision about the grains: the top-level grain to store, or why there is none. No edit changes what it is given. */
export type Edit =
  | { readonly kind: 'store'; readonly grain: string; readonly value: Value | undefined }
  | { readonly kind: 'settled' | 'refused'; readonly comment: string };

const FORCE_HINT = "Use 'force=True' to overwrite.";

export const partsOf = (path: string, delimiter: string): string[] =>
  delimiter === '' ? [path] : path.split(delimiter);

export const holds = (list: readonly Value[], value: Value): boolean => list.some((item) => equals(item, value));

/** As a lookup reads a list: the mapping in it that has this key, else the item at this index. */
function listWithMember(list: readonly Value[], part: string, member: Value | undefined): Value[] {
  const key = /^\d+$/.test(part) ? Number(part) : part;
  const at = list.findIndex((item) => (isMapping(item) ? item.has(key) : typeof key === 'string' && item === key));
  if (at < 0 && typeof key === 'number' && key < list.length) {
    return list.toSpliced(key, 1, ...(member === undefined ? [] : [member]));
  }
  const entry = withMember(isMapping(list[at]) ? list[at] : new Map([[key, null]]), part, member) as Mapping;
  return at < 0 ? [...list, entry] : list.toSpliced(at, 1, ...(entry.size > 0 ? [entry] : []));
}

/** One level of a grain, with what lies under `part` replaced. `undefined` removes it. */
function withMember(parent: Value | undefined, part: string, member: Value | undefined): Value {
  if (Array.isArray(parent)) return listWithMember(parent, part, member);
  const copy: Mapping = new Map(isMapping(parent) ? parent : []);
  const key = copy.has(part) ? part : ([...copy.keys()].find((other) => str(other) === part) ?? part);
  if (member === undefined) copy.delete(key);
  else copy.set(key, member);
  return copy;
}

/** Puts a value at a path, unless a plain value lies on the way and would be lost. */
export function storing(grains: Mapping, parts: readonly string[], value: Value | undefined, force = false): Edit {
  let stored = value;
  for (let depth = parts.length - 1; depth > 0; depth--) {
    const [path, part] = [parts.slice(0, depth), parts[depth] as string];
    const parent = lookupParts(grains, path);
    if (parent !== undefined && !isCollection(parent) && parent !== part && !force) {
      const clash = `The key '${path.join(':')}' value is '${str(parent)}', which is different from the provided key '${part}'.`;
      return { kind: 'refused', comment: `${clash} ${FORCE_HINT}` };
    }
    stored = withMember(parent, part, stored);
  }
  return { kind: 'store', grain: parts[0] as string, value: stored };
}

/** `grains.set`, where `undefined` deletes. Without `force` it never replaces a list or mapping, or makes a value one. */
export function setting(grains: Mapping, parts: readonly string[], value: Value | undefined, force: boolean): Edit {
  const existing = lookupParts(grains, parts);
  const isSame = existing === undefined || value === undefined ? existing === value : equals(existing, value);
  if (isSame) return { kind: 'settled', comment: value === undefined ? '' : 'Grain is already set' };
  const refusal = (why: string): Edit => ({
    kind: 'refused',
    comment: `The key '${parts.join(':')}' ${why} ${FORCE_HINT}`,
  });
  if (!force && isCollection(existing)) return refusal('exists but is a dict or a list.');
  if (!force && (existing ?? null) !== null && isCollection(value)) {
    return refusal('exists and the given value is a dict or a list.');
  }
  return storing(grains, parts, value, force);
}

/** Decides under the grains' lock, so that two processes that append at once both have their way. */
export async function commit<E extends Edit>(context: Context, decide: (grains: Mapping) => E): Promise<E> {
  let edit: E | undefined;
  await context.changeGrains((grains) => {
    edit = decide(grains);
    return new Map(edit.kind === 'store' ? [[edit.grain, edit.value]] : []);
  });
  return edit as E;
}

/** The grain as an edit leaves it, which is what the functions return. */
export const storedBy = (edit: Edit): Mapping =>
  new Map(edit.kind === 'store' ? [[edit.grain, edit.value ?? null]] : []);
