import type { Module } from '@saltern/engine';

/** Where the user's own of each kind lie. */
export const FOLDERS = { functions: 'modules', states: 'states' } as const;

/** Ours never stands in for a user's module that fails to load, but for this one, which fetches the mended file. */
export const MENDING_MODULE = 'saltutil';

/** A later part wins. Without prototypes, so that `test.constructor` is as unknown as any other name. */
export function joined(parts: readonly Module[]): Module {
  const functions = Object.assign(Object.create(null), ...parts.map((part) => part.functions));
  return { functions, states: Object.assign(Object.create(null), ...parts.map((part) => part.states)) };
}
