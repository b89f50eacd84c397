import { pack, unpack } from '@saltern/codecs';
import type { Context } from '@saltern/engine';
import { isMapping, type Mapping, messageOf } from '@saltern/values';
import { callerIn, seeing } from './callers.ts';
import type { Library } from './library.ts';
import { PythonError } from './python-error.ts';

export interface GrainsRequest {
  readonly paths: readonly string[];
  /** Its grains are those found so far. */
  readonly context: Context;
  readonly limitSeconds: number;
  /** Told of each file or function that failed, once that is in the log. */
  onFault(message: string): void;
}

/** What the functions of `_grains/` files give, each seeing the grains before it. */
export async function collectGrains(library: Library, request: GrainsRequest): Promise<Mapping> {
  const { paths, context, limitSeconds, onFault } = request;
  const known = await context.grains();
  const found: Mapping = new Map();
  const soFar = (): Mapping => new Map([...known, ...found]);
  const caller = { ...seeing(callerIn(context), { grains: soFar }), limitSeconds, jid: 'grains' };
  for (const path of paths) {
    const { functions, hasFailed, reason } = await library.load(path, caller, true);
    if (hasFailed) onFault(`Failed to load ${path}: ${reason}`);
    for (const { name, signature, call } of functions) {
      const kwargs: Mapping = new Map();
      if (signature.names('grains')) kwargs.set('grains', soFar());
      if (signature.names('proxy')) kwargs.set('proxy', null);
      try {
        const { value } = await call('call', { args: [], kwargs }, caller);
        // The round trip makes them what a master will see, and refuses here what could not be sent.
        if (isMapping(value)) for (const [key, item] of unpack(pack(value)) as Mapping) found.set(key, item);
      } catch (error) {
        const fault = `Failed to load grains from ${name}() of ${path}: ${error instanceof PythonError ? error.located : messageOf(error)}`;
        context.log.error(fault);
        onFault(fault);
      }
    }
  }
  return found;
}
