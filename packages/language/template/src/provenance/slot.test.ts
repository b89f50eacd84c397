import { toValue } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { finishSlot, parseSlot, type Slot } from './slot.ts';

const slot = (text: string): Slot | undefined => parseSlot(`__slot__:salt:${text}`);

test.each<[string, string[], Record<string, string>]>([
  ['a.b()', [], {}],
  ['a.b( two words , 1 )', ['two words', '1'], {}],
  [`a.b(' x, y) ', "k=v", '')`, [' x, y) ', 'k=v', ''], {}],
  ['a.b(x, key = "a, b", n=1,)', ['x'], { key: 'a, b', n: '1' }],
  ['a.b(echo $(date, now) [a,b])', ['echo $(date, now) [a,b]'], {}],
  [`a.b(echo 'a, b' it's)`, [`echo 'a, b' it's`], {}],
  ['a.b(key=)', [], { key: '' }],
])('the arguments of %s', (text, args, kwargs) => {
  expect(slot(text)).toMatchObject({ fun: 'a.b', args, kwargs: new Map(Object.entries(kwargs)) });
});

test.each(['a.b', 'a(x)', 'a.b(x', 'a.b(x))', 'a.b([x)', "a.b('x)", 'a.b(,x)', 'a.b(x) y', 'a.b(x)..y', 'a.b(x).'])(
  '%s is malformed',
  (text) => expect(slot(text)).toBeUndefined(),
);

test.each([
  ['.ports.1', 443],
  ['.ports.-1', 443],
  ['.ports.2', null],
  ['.home.deeper', null],
  ['.two words', true],
  ['.home ~ /a.b ~ c ', '/root/a.b ~ c'],
  ['.ports.0~/tcp', '80/tcp'],
])('%s picks from the result', (tail, expected) => {
  const returned = toValue({ home: '/root', ports: [80, 443], 'two words': true });
  expect(finishSlot(slot(`a.b()${tail}`) as Slot, returned)).toBe(expected);
});

test.each([[null], [true], [[]], [new Map()]])('text cannot be appended to %o', (returned) => {
  expect(() => finishSlot(slot('a.b() ~ x') as Slot, returned)).toThrow('cannot append text to this result');
});

test('any text without its own quote mark survives quoting', () => {
  const text = fc.string({ unit: fc.constantFrom(...' ,=()[]{}~."\na') });
  const survives = fc.property(fc.array(text), (args) => {
    expect(slot(`a.b(${args.map((each) => `'${each}'`).join(', ')})`)?.args).toEqual(args);
  });
  fc.assert(survives, { seed: 5 });
});
