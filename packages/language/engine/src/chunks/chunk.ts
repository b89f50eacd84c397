import { type Mapping, mapping, type Numeric, type Value } from '@saltern/values';
import type { StateIdentity } from '../context.ts';
import type { Locate } from '../high/high-data.ts';

/** One call of a state function: Salt's "low chunk". */
export interface Chunk extends StateIdentity {
  readonly saltenv?: string;
  /** In the order written, `name` first. Values may be shared with other chunks, so they are never changed. */
  readonly args: Map<string, Value>;
  /** The argument that should have named it, if that was empty, so that the ID stands in. */
  readonly emptyName?: 'name' | 'names';
  /** Its place among the `names` of its declaration, counted from 1; else 0. */
  readonly position: number;
  /** What the engine has to say of it, for the `warnings` of its result. */
  readonly warnings: string[];
  readonly locate: Locate;
}

export interface OrderedChunk {
  readonly chunk: Chunk;
  readonly order: Numeric;
}

/** The key of a state in the return of a run. */
export const tagOf = ({ module, id, name, fun }: StateIdentity): string => `${module}_|-${id}_|-${name}_|-${fun}`;

/** A chunk as `state.show_low_sls` prints it. */
export function showChunk({ chunk, order }: OrderedChunk): Mapping {
  const { module, args, sls, saltenv, id, fun } = chunk;
  const head = mapping({ state: module, name: null, __sls__: sls, __env__: saltenv, __id__: id });
  return new Map([...head, ...args, ['order', order], ['fun', fun]]);
}
