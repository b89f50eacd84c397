/// <reference path="./module-index.d.ts" />

import index, { flagged } from 'virtual:built-in-modules';
import type { Module } from '@saltern/kit';

type Kind = keyof Module;
type Member<K extends Kind> = NonNullable<Module[K]>[string];

const partsOf = (module: string, kind: Kind) =>
  Object.hasOwn(index, module) ? (index[module]?.() ?? []).filter(([own]) => own === kind) : [];

const found = { functions: new Map<string, unknown>(), states: new Map<string, unknown>() };

async function membersOf<K extends Kind>(module: string, kind: K): Promise<Module[K]> {
  const files = await Promise.all(partsOf(module, kind).map(([, , load]) => load()));
  return files.length > 0 ? Object.assign({}, ...files.map((file) => file[kind])) : undefined;
}

/** The modules that come with Saltern. A file is loaded when one of its members is first used. */
export const builtInModules = {
  names: Object.keys(index),
  /** The modules that have members of a kind. Nothing is loaded to tell. */
  namesWith: (kind: Kind): string[] => Object.keys(index).filter((module) => partsOf(module, kind).length > 0),
  members: membersOf,
  flagged,

  async member<K extends Kind>(kind: K, module: string, name: string): Promise<Member<K> | undefined> {
    const known = found[kind].get(`${module}.${name}`);
    if (known) return known as Member<K>;
    const likeliest = partsOf(module, kind).find(([, names]) => names.includes(` ${name} `));
    const members: Record<string, unknown> =
      (likeliest ? (await likeliest[2]())[kind] : await membersOf(module, kind)) ?? {};
    if (!Object.hasOwn(members, name)) return undefined;
    found[kind].set(`${module}.${name}`, members[name]);
    return members[name] as Member<K>;
  },

  async module(name: string): Promise<Module | undefined> {
    if (!Object.hasOwn(index, name)) return undefined;
    return { functions: await membersOf(name, 'functions'), states: await membersOf(name, 'states') };
  },
};
