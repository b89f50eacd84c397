import { toJson } from '@saltern/codecs';
import { mapping } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { returnOf, returnRowOf } from './returns.ts';

const state = (id, number, result, changes = {}) => [
  `file_|-${id}_|-/etc/${id}_|-managed`,
  mapping({ __run_num__: number, result, changes, comment: `about\n${id}`, duration: 1.5 }),
];
const RUN = new Map([
  state('clean', 0, true),
  state('late', 3, false),
  state('edited', 1, true, { diff: '@@ -1 +1 @@\n-a\n+b\n', mode: { new: '0600' } }),
  state('early', 2, false),
  state('previewed', 4, null),
]);

test('failures come first, and otherwise states keep the order in which they ran', () => {
  const { states, tally } = returnOf({ value: RUN, retcode: 2 });
  expect(states.map(({ id, outcome }) => `${id} ${outcome}`)).toEqual([
    'early failed',
    'late failed',
    'previewed would_change',
    'edited changed',
    'clean unchanged',
  ]);
  expect(states[3].changes).toEqual([
    ['diff', '@@ -1 +1 @@\n-a\n+b\n'],
    ['mode:new', '0600'],
  ]);
  expect(tally).toEqual({ total: 5, failed: 2, changed: 1, would_change: 1 });
  expect(returnRowOf('web1', { value: RUN, retcode: 2 }).line).toBe('early: about early');
});

test.each([
  ['a failed state that changed something', [false, true], undefined, { failed: 1, changed: 2, would_change: 0 }],
  ['a preview', [null, true, false], true, { failed: 1, changed: 0, would_change: 3 }],
  ["a stock minion's preview", [null, null], undefined, { failed: 0, changed: 0, would_change: 2 }],
  ['one previewed state in a real run', [null, true], false, { failed: 0, changed: 1, would_change: 1 }],
])('%s is counted alike in a plain and in a compound job', (_kind, results, isPreview, counts) => {
  const run = new Map(results.map((result, number) => state(`s${number}`, number, result, { a: 'b' })));
  const compound = mapping({ 'test.ping': true }).set('state.apply', run);
  for (const value of [run, compound])
    expect(returnOf({ value, retcode: 0, isPreview }).tally).toEqual({ total: results.length, ...counts });
  expect(returnOf({ value: compound, retcode: 0 }).leaves).toEqual([['test.ping', 'True']]);
});

test('a failed command is summed up by what it complained of', () => {
  const value = new Map([state('reload', 0, false, { stderr: 'port in use' })]);
  expect(returnRowOf('web1', { value, retcode: 2 }).line).toBe('reload: port in use');
});

test.each([
  ['a long integer', 2n ** 70n, [['', '1180591620717411303424']]],
  ['an empty mapping', new Map(), [['', '{}']]],
  ['a list of scalars', ['a', 1, null], [['', 'a, 1, None']]],
  ['a list of mappings', [mapping({ a: true })], [['0:a', 'True']]],
  ['a result that is no state', mapping({ a: { result: false } }), [['a:result', 'False']]],
])('%s is shown as text', (_kind, value, leaves) => {
  expect(returnOf({ value, retcode: 0 })).toEqual({ retcode: 0, leaves });
});

test.each([
  ['one long text', 'x'.repeat(5e6)],
  ['many short ones', new Map(Array.from({ length: 100_000 }, (_, key) => [key, '']))],
  ['many long diffs', new Map(Array.from({ length: 300 }, (_, id) => state(id, id, true, { diff: 'x'.repeat(1e5) })))],
])('an answer stays small, and says that it is cut: %s', (_kind, value) => {
  const text = JSON.stringify(returnOf({ value, retcode: 0 }));
  expect(text.length).toBeLessThan(1.2e6);
  expect(text).toContain('…');
});

test('whatever a minion calls a state run, the answer is plain JSON', () => {
  const field = fc.oneof(fc.string(), fc.double(), fc.bigInt(), fc.constant(null), fc.array(fc.string()));
  const names = ['result', 'changes', 'comment', 'duration', 'warnings', '__id__', '__run_num__', '__sls__'];
  const fields = fc.record(Object.fromEntries(names.map((name) => [name, field])), { noNullPrototype: true });
  fc.assert(
    fc.property(fields, (given) => {
      const answer = returnOf({ value: mapping({ 'a_|-b': given }), retcode: 0 });
      expect(JSON.parse(toJson(answer)).states).toEqual(answer.states);
    }),
    { seed: 1 },
  );
});
