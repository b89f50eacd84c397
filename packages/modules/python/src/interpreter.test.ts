/** @module-tag python3 */
import { silentLog } from '@saltern/config';
import { float, repr, tuple } from '@saltern/values';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { anyScalar, nestedValues, scalarKey } from '../../../../test/support/arbitrary-values.ts';
import { Interpreter } from './interpreter.ts';
import { STAND_IN } from './salt/modules.ts';

const interpreter = new Interpreter({ python_executable: 'python3', python_timeout: 60 });
afterAll(() => interpreter.rest());

const MODULE = `import importlib
def same(value): return value
def shown(value): return repr(value)
def lacking(name, members): return [one for one in members if not hasattr(importlib.import_module(name), one)]
`;
const files = new Map([['_modules/own.py', MODULE]]);
const caller = { log: silentLog, jid: '1', answer: async () => null };

async function call(name, ...args) {
  const details = { path: '_modules/own.py', name, args, kwargs: new Map() };
  return (await interpreter.call('call', details, files, caller)).value;
}

test('any value comes back from Python as it went', async () => {
  const comesBack = async (value) => repr(await call('same', value)) === repr(value);
  await fc.assert(fc.asyncProperty(nestedValues(anyScalar, scalarKey), comesBack), { seed: 9, numRuns: 200 });
});

test.each([
  [float(1), '1.0'],
  [float(-0), '-0.0'],
  [[Number.NaN, -Infinity, 1e300], '[nan, -inf, 1e+300]'],
  [-(2n ** 64n), '-18446744073709551616'],
  [Buffer.from([0, 255]), "b'\\x00\\xff'"],
  ['a\u2028\ud800\n', "'a\\u2028\\ud800\\n'"],
  [tuple([1]), '(1,)'],
  [
    new Map([
      ['z', 1],
      [2, null],
      [null, true],
      [[1, 2], 'pair'],
    ]),
    "{'z': 1, 2: None, None: True, (1, 2): 'pair'}",
  ],
])('Python sees value %# as its own kind', async (value, shown) => {
  expect(await call('shown', value)).toBe(shown);
});

test('the stand-in has all that its list says', async () => {
  expect(STAND_IN['salt.utils.platform']).toEqual(expect.arrayContaining(['is_linux', 'is_smartos', 'is_junos']));
  for (const [name, members] of Object.entries(STAND_IN)) expect(await call('lacking', name, [...members])).toEqual([]);
});
