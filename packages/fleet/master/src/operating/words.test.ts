import { parseFunctionArguments } from '@saltern/jobs';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { wordsOf } from './words.ts';

const TEXTS = [
  '',
  ' ',
  ' x ',
  '8080',
  '0644',
  'True',
  'None',
  'a=b',
  '=x',
  'a\nb # c',
  '[a]',
  '{a: 1}',
  "it's",
  '"q"',
  'é😀',
];
const OTHERS = [8080, 1.5, true, null, 12345678901234567890n, [], ['1', 1, '#'], mapping({ a: { b: ['no', 'x\ny'] } })];

test.each([...TEXTS, ...OTHERS].map((value) => [value]))('%o is written so that it is read again', (value) => {
  const given = { args: [value], kwargs: new Map([['name', value]]) };
  const words = wordsOf({ fun: 'test.arg', ...given }) ?? [];
  expect(words.join()).not.toContain('\n');
  expect(parseFunctionArguments('test.arg', words)).toEqual(given);
});

test.each([[new Uint8Array([255])], [new Map([[1, 'a']])]])('%o has no word, and never a wrong one', (value) => {
  expect(wordsOf({ fun: 'test.arg', args: [value], kwargs: new Map() })).toBeUndefined();
});
