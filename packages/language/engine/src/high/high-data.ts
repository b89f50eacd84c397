import type { RenderedData } from '@saltern/template';
import { type Mapping, mapping, type Place, type Value } from '@saltern/values';

/** Where the user wrote an ID, one of its states, or one argument of that state. Slow: for messages only. */
export type Locate = (module?: string, argument?: string) => Place | undefined;

/** One ID of an SLS file. */
export interface Declaration {
  readonly id: Value;
  readonly sls?: string;
  readonly saltenv?: string;
  /** By module, a list of the function's name and of mappings of arguments. Unchecked until `verifyHighData`. */
  readonly states: Map<string, Value>;
  readonly locate: Locate;
  /** The rendered file, and the keys that lead to the ID in it. */
  readonly document: RenderedData;
  readonly path: readonly Value[];
  /** Each `extend` that has been laid over it. */
  extendedBy?: Declaration[];
}

/** The declarations of all SLS files of a run. A file's own come before those of the files that it includes. */
export interface HighData {
  readonly declarations: Map<Value, Declaration>;
  readonly extensions: Declaration[];
  /** Items such as `{sls: name}` and `{id: name}`. */
  readonly exclusions: Value[];
  /** Each rendered SLS, with those that it includes. */
  readonly includes: Map<string, string[]>;
}

export const emptyHighData = (): HighData => ({
  declarations: new Map(),
  extensions: [],
  exclusions: [],
  includes: new Map(),
});

/** The key of a mapping that stands for one argument or one requisite. */
export const firstKey = (item: Value): Value | undefined =>
  item instanceof Map ? item.keys().next().value : undefined;

/** A requisite that is indented as if it were a state. Salt lets these two pass, so trees have them. */
export const isStrayRequisite = (module: string, items: Value): boolean =>
  (module === 'require' || module === 'watch') &&
  Array.isArray(items) &&
  !items.some((item) => typeof item === 'string');

function bodyOf({ states, sls, saltenv }: Declaration): Mapping {
  return new Map([...states, ...mapping({ __sls__: sls, __env__: saltenv })]);
}

/** High data in the shape that `state.show_sls` prints and `state.high` takes. */
export function showHighData({ declarations, extensions, exclusions }: HighData): Mapping {
  const shown: Mapping = new Map();
  if (extensions.length > 0) {
    shown.set(
      '__extend__',
      extensions.map((extension) => new Map([[extension.id, bodyOf(extension)]])),
    );
  }
  if (exclusions.length > 0) shown.set('__exclude__', exclusions);
  for (const [id, declaration] of declarations) shown.set(id, bodyOf(declaration));
  return shown;
}
