import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parametersOf } from '@saltern/modules';
import { createBuiltInCatalog } from '@saltern/runtime';
import { expect, test } from 'vitest';
import { referencePages } from '../scripts/reference/pages.mjs';

const REFERENCE = join(import.meta.dirname, '../docs/reference');

test('docs/reference is what the schemas say', async () => {
  const paths = readdirSync(REFERENCE, { recursive: true }).filter((path) => path.endsWith('.md'));
  const written = new Map(paths.map((path) => [path, readFileSync(join(REFERENCE, path), 'utf8')]));
  const wanted = await referencePages();
  const stale = [...new Set([...paths, ...wanted.keys()])].filter((path) => written.get(path) !== wanted.get(path));
  expect(stale, 'Run `npm run reference`').toEqual([]);
});

test('every function, state and argument is described', async () => {
  const catalog = createBuiltInCatalog();
  const undescribed = [];
  for (const module of await catalog.moduleNames()) {
    const { functions, states } = await catalog.module(module);
    for (const [name, definition] of [...Object.entries(functions), ...Object.entries(states)]) {
      if (!definition.doc) undescribed.push(`${module}.${name}`);
      for (const one of parametersOf(definition))
        if (!one.description) undescribed.push(`${module}.${name} ${one.name}`);
    }
  }
  expect(undescribed).toEqual([]);
});
