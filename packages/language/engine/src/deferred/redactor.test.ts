import { toPlain, toValue } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { REDACTED, Redactor } from './redactor.ts';

function knowing(...secrets: string[]): Redactor {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  return redactor;
}

test.each<[string, string[], string, string]>([
  ['the longer match goes first', ['fig', 'fig-1093'], 'a fig-1093 fig', 'a <redacted> <redacted>'],
  ['a mark is never redacted again', ['hunter2', 'red'], 'hunter2', '<redacted>'],
  ['nor is a mark that a state wrote', ['act'], '<redacted> act', '<redacted> <redacted>'],
  ['each line counts', ['  one\r\n\ntwo\n'], 'two, one', '<redacted>, <redacted>'],
  ['blank text is no secret', ['', ' \n'], 'a b', 'a b'],
  ['a quoted form counts', ['a"b\\c'], JSON.stringify('a"b\\c'), '"<redacted>"'],
])('%s', (_rule, secrets, text, expected) => {
  expect(knowing(...secrets).text(text)).toBe(expected);
});

test('keys, items and bytes are redacted', () => {
  const value = toValue({ '/home/pässword': ['pässword', Buffer.from('a pässword'), 7] });
  expect(toPlain(knowing('pässword').value(value))).toEqual({
    '/home/<redacted>': [REDACTED, Buffer.from('a <redacted>'), 7],
  });
});

test('no secret is left in any text', () => {
  const word = fc.string({ unit: fc.constantFrom(...'xyz'), minLength: 1, maxLength: 4 });
  const leavesNone = fc.property(fc.array(word, { maxLength: 4 }), fc.array(word), (secrets, words) => {
    const text = knowing(...secrets).text(words.join(''));
    expect(secrets.filter((secret) => text.includes(secret))).toEqual([]);
  });
  fc.assert(leavesNone, { seed: 5 });
});
