import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parametersOf, UNDECLARED_TYPE } from '@saltern/arguments';
import { masterSchema, minionSchema } from '@saltern/config';
import { wordsOnUndo } from '@saltern/engine';
import { expect, test } from 'vitest';
import { definitionsOf, referencePages } from '../scripts/reference/pages.mjs';

const REFERENCE = join(import.meta.dirname, '../docs/reference');

test('docs/reference is what the schemas say', async () => {
  const paths = readdirSync(REFERENCE, { recursive: true }).filter((path) => path.endsWith('.md'));
  const written = new Map(paths.map((path) => [path, readFileSync(join(REFERENCE, path), 'utf8')]));
  const wanted = await referencePages();
  const stale = [...new Set([...paths, ...wanted.keys()])].filter((path) => written.get(path) !== wanted.get(path));
  expect(stale, 'Run `npm run reference`').toEqual([]);
});

const KINDS = ['functions', 'states', 'runners', 'wheel'];

/** The full names of the definitions of one kind that have a fault. An alias is the same object as its original. */
async function namesWhere(kind, hasFault) {
  return [...(await definitionsOf(kind))].flatMap(([module, definitions]) =>
    definitions.flatMap(([name, definition]) => (hasFault(definition) ? `${module}.${name}` : [])),
  );
}

const untypedIn = (declared) =>
  parametersOf(declared).flatMap(({ name, type }) => (type.split(' or ').includes(UNDECLARED_TYPE) ? name : []));

test.each(KINDS)('all %s and their arguments are described', async (kind) => {
  const isBare = (definition) => !definition.doc || parametersOf(definition).some(({ description }) => !description);
  expect(await namesWhere(kind, isBare)).toEqual([]);
});

test.each(KINDS)('all arguments of %s declare a type', async (kind) => {
  const untyped = await namesWhere(kind, (definition) => untypedIn(definition).length > 0);
  expect(untyped, "Write `arg.of('text', 'mapping')` or the like for `arg.value`").toEqual([]);
});

test('all settings declare a type', () => {
  expect([masterSchema, minionSchema].flatMap((schema) => untypedIn(schema.declared()))).toEqual([]);
});

test('every state has an example', async () => {
  expect(await namesWhere('states', ({ examples }) => !examples?.length)).toEqual([]);
});

test('every state says whether it can be undone', async () => {
  const silent = await namesWhere('states', (definition) => !wordsOnUndo(definition));
  expect(silent, 'Give each a `reversal`, or the field `undoable`').toEqual([]);
});
