// What `import ... from 'saltern'` gives a module of one's own.
import type { LooseRecord, Mapping } from '@saltern/values';

export { arg } from '@saltern/arguments';
export type { ApplyContext, Context, Fact, InspectContext, Plan, ReadContext, Reversal, Step } from '@saltern/engine';
export {
  CannotUndo,
  defineFact,
  defineFunction,
  defineResource,
  defineState,
  itemsReversal,
  perform,
  planned,
  readTextFile,
  refused,
  secret,
  settled,
  step,
  transparent,
} from '@saltern/kit';
export type { Loose, Mapping, Plain, Value } from '@saltern/values';
export { equals, float, lookup, mapping, toPlain, toValue, UserError } from '@saltern/values';
export * from './extensions.ts';
export * as z from './schema-builders.ts';

type Grains = LooseRecord | Mapping | undefined;

/** Gets a copy of the core grains, and gives grains to lay over them. */
export type GrainsProvider = (core: Mapping) => Grains | Promise<Grains>;

/**
 * Each export of a file in `_grains/` whose name does not start with `_` is called with the core grains, and has ten
 * seconds. That happens when the daemon starts or refreshes its grains, and on every `salt-call`, so keep it quick.
 */
export const defineGrains = (provider: GrainsProvider): GrainsProvider => provider;
