// What `import ... from 'saltern'` gives a module of one's own.
import type { LooseRecord, Mapping } from '@saltern/data';

export type { Loose, Mapping, Plain, Value } from '@saltern/data';
export { equals, float, lookup, mapping, toPlain, toValue, UserError } from '@saltern/data';
export type { ApplyContext, Context, InspectContext, Plan, Step } from '@saltern/engine';
export { arg, defineFunction, defineState, refused, settled } from '@saltern/engine';
export * as z from './schema-builders.ts';

type Grains = LooseRecord | Mapping | undefined;

/** Gets a copy of the core grains, and gives grains to lay over them. */
export type GrainsProvider = (core: Mapping) => Grains | Promise<Grains>;

export const defineGrains = (provider: GrainsProvider): GrainsProvider => provider;
