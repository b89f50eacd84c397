import { parseArguments } from '@saltern/kit';
import { float } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { builtInModules } from './index.ts';

const value = fc.constantFrom(
  'text',
  '0644',
  'yes',
  'keep',
  '',
  0,
  644,
  float(1),
  true,
  [],
  ['a'],
  new Map([['a', 1]]),
);

function attempt(parse: () => unknown): unknown {
  try {
    return parse();
  } catch {
    return 'refused';
  }
}

test("every function's and state's arguments are read as its whole schema reads them", async () => {
  const parts = await Promise.all(builtInModules.names.map(builtInModules.module));
  const schemas = parts
    .flatMap(({ functions, states }) => [...Object.values(functions ?? {}), ...Object.values(states ?? {})])
    .map(({ args }) => args);
  expect(schemas.length).toBeGreaterThan(500);
  for (const schema of schemas) {
    const names = Object.keys(schema.shape);
    const required = names.filter((name) => !schema.shape[name].safeParse(undefined).success);
    const given = fc.dictionary(fc.constantFrom('name', ...names), value, { maxKeys: 3, noNullPrototype: true });
    for (const some of fc.sample(given, { seed: 1, numRuns: 20 })) {
      const input = { ...Object.fromEntries(required.map((name) => [name, 'text'])), ...some };
      expect(attempt(() => parseArguments(schema, input))).toEqual(attempt(() => schema.parse(input)));
    }
  }
});

test.each(['inDaemon', 'isUrgent'])('the index knows which functions are %s', async (flag) => {
  const found = [];
  for (const module of builtInModules.names) {
    const { functions = {} } = await builtInModules.module(module);
    for (const [name, definition] of Object.entries(functions)) if (definition[flag]) found.push(`${module}.${name}`);
  }
  expect(found).toContain(flag === 'inDaemon' ? 'test.ping' : 'saltutil.kill_job');
  expect(builtInModules.flagged[flag].toSorted()).toEqual(found.sort());
});
