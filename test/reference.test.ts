import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parametersOf } from '@saltern/arguments';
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

test.each(['functions', 'states', 'runners'])('all %s and their arguments are described', async (kind) => {
  const undescribed = [];
  for (const [module, definitions] of await definitionsOf(kind)) {
    for (const [name, definition] of definitions) {
      const bare = parametersOf(definition).filter(({ description }) => !description);
      if (!definition.doc || bare.length > 0) undescribed.push(`${module}.${name}`);
    }
  }
  expect(undescribed).toEqual([]);
});

test('every state says whether it can be undone', async () => {
  const silent = [...(await definitionsOf('states'))].flatMap(([module, definitions]) =>
    definitions.flatMap(([name, definition]) => (wordsOnUndo(definition) ? [] : `${module}.${name}`)),
  );
  expect(silent, 'Give each a `reversal`, or the field `undoable`').toEqual([]);
});
