import { arg, type Context, defineFunction, pathDelimiter } from '@saltern/kit';
import { equals, type Loose, lookupParts, type Mapping, str, type Value } from '@saltern/values';
import * as z from 'zod';
import { commit, type Edit, holds, partsOf, setting, storedBy, storing } from './edits.ts';
import { grainPath } from './reading.ts';

const destructive = arg.flag.default(false).describe('A value of None removes the grain, in place of being stored.');
const force = arg.flag.default(false).describe('Also replace or remove a list or a mapping.');
const refreshPillar = arg.flag.default(true).describe('Either value gives the same: pillar always follows the grains.');

async function setValues(values: Mapping, removesNone: boolean, context: Context): Promise<Mapping> {
  const changes = Array.from(
    values,
    ([name, value]) => [name, value === null && removesNone ? undefined : value] as const,
  );
  await context.changeGrains(() => new Map(changes));
  return values;
}

async function setAt(parts: string[], value: Value | undefined, forced: boolean, context: Context): Promise<Loose> {
  const edit = await commit(context, (grains) => setting(grains, parts, value, forced));
  const comment = edit.kind === 'store' ? '' : edit.comment;
  return { comment, changes: storedBy(edit), result: edit.kind !== 'refused' };
}

/** The changed grain, or else the reason, as text. */
async function editList(context: Context, decide: (grains: Mapping) => Edit): Promise<Value> {
  const edit = await commit(context, decide);
  return edit.kind === 'store' ? storedBy(edit) : edit.comment;
}

const notAList = (key: string): Edit => ({ kind: 'refused', comment: `The key ${key} is not a valid list` });

const append = defineFunction({
  doc: 'Adds to a list grain, which it makes if there is none. Returns the grain, or text that says why it is unchanged.',
  examples: ["salt '*' grains.append roles web"],
  args: z.object({
    key: grainPath,
    val: arg.of('any value').describe('The item, or a list of items.'),
    convert: arg.flag.default(false).describe('Make a grain that is no list the first item of one.'),
    delimiter: pathDelimiter,
  }),
  run: ({ key, val, convert, delimiter }, context) =>
    editList(context, (grains) => {
      const parts = partsOf(key, delimiter);
      const existing = lookupParts(grains, parts);
      if (existing !== undefined && !Array.isArray(existing) && !convert) return notAList(key);
      const list = [existing ?? []].flat();
      if (holds(list, val)) return { kind: 'settled', comment: `The val ${str(val)} was already in the list ${key}` };
      return storing(grains, parts, list.concat(val));
    }),
});

const remove = defineFunction({
  doc: 'Takes an item out of a list grain. Returns the grain, or text that says why it is unchanged.',
  examples: ['salt web1 grains.remove roles web'],
  args: z.object({ key: grainPath, val: arg.of('any value').describe('The item.'), delimiter: pathDelimiter }),
  run: ({ key, val, delimiter }, context) =>
    editList(context, (grains) => {
      const parts = partsOf(key, delimiter);
      const list = lookupParts(grains, parts) ?? [];
      if (!Array.isArray(list)) return notAList(key);
      const at = list.findIndex((item) => equals(item, val));
      if (at < 0) return { kind: 'settled', comment: `The val ${str(val)} was not in the list ${key}` };
      return storing(grains, parts, list.toSpliced(at, 1));
    }),
});

export const functions = {
  append,
  remove,
  setval: defineFunction({
    doc: 'Stores a top-level grain in the grains file, whatever it held before.',
    examples: ["salt '*' grains.setval rack 12"],
    args: z.object({
      key: arg.text.describe('The name of the grain. A colon is part of it.'),
      val: arg.of('any value').describe('Its value.'),
      destructive,
      refresh_pillar: refreshPillar,
    }),
    run: (args, context) => setValues(new Map([[args.key, args.val]]), args.destructive, context),
  }),
  setvals: defineFunction({
    doc: 'Stores several top-level grains in the grains file at once.',
    examples: ["salt web1 grains.setvals '{rack: 12, site: north}'"],
    args: z.object({ grains: arg.mapping.describe('Values by name.'), destructive, refresh_pillar: refreshPillar }),
    run: (args, context) => setValues(args.grains, args.destructive, context),
  }),
  set: defineFunction({
    doc: 'Stores a value at a path in the grains. Returns `result`, `changes` and `comment`.',
    examples: ['salt web1 grains.set site:rack 12'],
    args: z.object({
      key: grainPath,
      val: arg.of('any value').default('').describe('Its value.'),
      force,
      destructive,
      delimiter: pathDelimiter,
    }),
    run({ key, val, delimiter, ...args }, context) {
      return setAt(partsOf(key, delimiter), val === null && args.destructive ? undefined : val, args.force, context);
    },
  }),
  delval: defineFunction({
    doc: 'Sets a grain to None.',
    examples: ['salt web1 grains.delval rack'],
    args: z.object({ key: grainPath, destructive: destructive.describe('Remove the grain altogether.'), force }),
    run: (args, context) => setAt(partsOf(args.key, ':'), args.destructive ? undefined : null, args.force, context),
  }),
  delkey: defineFunction({
    doc: 'Removes a grain from the grains file.',
    examples: ['salt web1 grains.delkey rack'],
    args: z.object({ key: grainPath, force }),
    run: (args, context) => setAt(partsOf(args.key, ':'), undefined, args.force, context),
  }),
};
