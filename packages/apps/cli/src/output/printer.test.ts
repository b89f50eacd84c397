import { minionSchema } from '@saltern/config';
import { float, mapping, toValue } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OUTPUTTERS } from './printer.ts';
import { createStyle } from './style.ts';

function shown(outputter, value, settings = {}, onTerminal = false) {
  const style = createStyle(minionSchema.parse({ color: false, ...settings }), onTerminal);
  return OUTPUTTERS.get(outputter)(toValue(value), style).replaceAll('\u001b', '^');
}

function state(id, name, result, changes, order, more = {}) {
  const fields = { result, changes, comment: 'c', __run_num__: order, start_time: '10:00', duration: 600.5, ...more };
  return [`x_|-${id}_|-${name}_|-y`, mapping(fields)];
}

const RUN = {
  m: new Map([
    state('d', 'nd', null, { p: 1 }, 3),
    state('a', 'a', true, {}, 0),
    state('b', 'nb', true, { k: 1 }, 1),
    state('c', 'nc', false, {}, 2),
  ]),
};

/** The states that are shown: `line NAME` or `block ID`. */
const forms = (text) =>
  Array.from(text.matchAll(/^ {2}Name: (.+?) - |^ +ID: (.+)/gm), ([, name, id]) =>
    name ? `line ${name}` : `block ${id}`,
  );

test.each([
  [{}, 'block a, block b, block c, block d'],
  [{ state_output: 'terse' }, 'line a, line nb, line nc, line nd'],
  [{ state_output: 'mixed_id' }, 'line a, line b, block c, line d'],
  [{ state_output: 'changes' }, 'line a, block b, block c, block d'],
  [{ state_output_diff: true }, 'block b, block c, block d'],
  [{ state_output: 'filter', state_output_terse: true, state_output_exclude: 'None' }, 'line a, line nb, block c'],
])('highstate with %j', (settings, expected) => {
  expect(forms(shown('highstate', RUN, settings)).join(', ')).toBe(expected);
});

test('highstate in columns, with shares and without times', () => {
  const settings = { state_output: 'terse', state_tabular: true, state_output_profile: false, state_output_pct: true };
  expect(shown('highstate', RUN, settings).split('\n').slice(4)).toEqual([
    '         x.y          Differs   Name: nd',
    '',
    'Summary for m',
    '------------',
    'Succeeded: 3 (unchanged=1, changed=2)',
    'Failed:    1',
    'Success %: 75.0',
    'Failure %: 25.0',
    '------------',
    'Total states run:     4',
  ]);
});

test('highstate joins the names of one ID that ended alike', () => {
  const run = {
    m: new Map([state('a', 'n1', true, {}, 0), state('a', 'n2', true, { k: 1 }, 1), state('a', 'n3', false, {}, 2)]),
  };
  const text = shown('highstate', run, { state_output: 'terse_id', state_compress_ids: true });
  expect(text).toContain('Name: a (2) - Function: x.y - Result: Changed - Started: 10:00 - Duration: 1201.0 ms');
  expect(text).toContain('Total states run:     3\nTotal run time:   1.802 s');
});

test('highstate shows the runs within an orchestration, and what is no run at all', () => {
  const run = { m: new Map([state('a', 'a', true, { out: 'highstate', ret: RUN }, 0)]) };
  expect(shown('highstate', run)).toContain('\n              Summary for m\n');
  expect(shown('highstate', { m: { a: 1 } })).toBe('m:\n    ----------\n    a:\n        1');
});

test("colours are Salt's", () => {
  const coloured = { force_color: true };
  expect(shown('nested', { m: ['x', 1] }, coloured)).toBe(
    '^[0;36mm^[0;0m:\n    ^[0;32m- x^[0;0m\n    ^[0;1;33m- 1^[0;0m',
  );
  expect(shown('highstate', RUN, coloured)).toContain('    ^[0;31m  Result: False^[0;0m\n');
  expect(shown('key', { minions_pre: { x: 'aa' }, minions: ['b'] }, coloured)).toBe(
    '^[0;1;32mAccepted Keys:^[0;0m\n^[0;32mb^[0;0m\n^[0;1;31mUnaccepted Keys:^[0;0m\n^[0;31mx:  aa^[0;0m',
  );
});

test('a list of mappings is a table', () => {
  const rule = '    ------------';
  expect(
    shown('table', {
      m: [
        { a: 1, bb: 'xyz' },
        { a: 22, bb: 'q' },
      ],
    }).split('\n'),
  ).toEqual(['m:', '----------', rule, '    | A  |  Bb |', rule, '    | 1  | xyz |', rule, '    | 22 |  q  |', rule]);
});

test('a tree is drawn only on a terminal', () => {
  const classes = { web1: [{ web: ['base', { nginx: ['tls'] }] }, 'oslo'] };
  expect(shown('tree', classes, {}, true)).toBe(
    'web1\n├── web\n│   ├── base\n│   └── nginx\n│       └── tls\n└── oslo',
  );
  expect(shown('tree', classes)).toBe(shown('nested', classes));
  const explained = { port: { value: float(1), from: ['a.yml'], overrides: ['b.yml'] } };
  expect(shown('tree', explained, {}, true)).toBe('port: 1.0\n├── from a.yml\n└── overrides b.yml');
});

test('with strip_colors off, colours pass and other controls do not', () => {
  expect(shown('txt', { m: '\u001b[31mred\u001b]0;title\u0007' }, { strip_colors: false })).toBe(
    'm: ^[31mred?]0;title?',
  );
});

test.each([...OUTPUTTERS.keys()].filter((name) => name !== 'quiet'))(
  'no return drives a terminal through %s',
  (name) => {
    const text = fc.string({ unit: fc.constantFrom(...'a \n\r\0\u0007\b\u001b[\u007f\u0085\u009b') });
    const returns = text.chain((word) =>
      fc.constantFrom(
        word,
        [word],
        { [word]: Buffer.from(word) },
        [{ [word]: word }],
        new Map([
          state(word, word, word, { [word]: word }, 0, {
            comment: word,
            warnings: [word],
            start_time: word,
            duration: word,
          }),
        ]),
      ),
    );
    const property = fc.property(text, returns, fc.constantFrom('full', 'terse'), (id, value, state_output) => {
      const style = createStyle(minionSchema.parse({ color: false, state_output }), true);
      const printed = OUTPUTTERS.get(name)(toValue(name === 'key' ? { minions: [id] } : { [id]: value }), style);
      expect(printed).not.toMatch(/[^\P{Cc}\n\t]/u);
    });
    fc.assert(property, { seed: 1 });
  },
);

test.each([
  ['nested', {}],
  ['table', {}],
  ['tree', {}],
  ['highstate', {}],
  ['highstate', { state_output: 'terse' }],
  ['highstate', { state_output: 'terse', state_tabular: true }],
  ['profile', {}],
  ['yaml', {}],
  ['txt', {}],
])('with %s %j, no text in a return starts a line', (outputter, settings) => {
  const lie = 'a\ndb1: ok\rdb1: ok';
  const fields = { comment: lie, warnings: [lie], start_time: lie, duration: lie, __id__: lie };
  const run = new Map([state(lie, lie, true, new Map([[lie, lie]]), 0, fields)]);
  for (const returned of [run, [lie], new Map([[lie, [new Map([[lie, lie]])]]])]) {
    const text = shown(outputter, { web1: returned }, settings, true);
    expect(text).toContain('db1');
    expect(text).not.toMatch(/^db1/m);
  }
});
