import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isBinary, unifiedDiff } from './diff.ts';

const numbered = (count: number, word: string): string =>
  Array.from({ length: count }, (_, n) => `${word}${n}\n`).join('');

test.each([
  ['a\n', 'a\n', ''],
  ['', 'a\n', '--- \n+++ \n@@ -0,0 +1 @@\n+a\n'],
  ['a\nb\n', '', '--- \n+++ \n@@ -1,2 +0,0 @@\n-a\n-b\n'],
  ['no end', 'other\n', '--- \n+++ \n@@ -1 +1 @@\n-no end+other\n'],
  ['a\r\n', 'a\n', '--- \n+++ \n@@ -1 +1 @@\n-a\r\n+a\n'],
])('%j to %j', (before, after, diff) => {
  expect(unifiedDiff(before, after)).toBe(diff);
});

test.each([
  [6, ['@@ -1,8 +1,8 @@']],
  [7, ['@@ -1,4 +1,4 @@', '@@ -6,4 +6,4 @@']],
])('two changes with %i lines between', (gap, headers) => {
  const between = numbered(gap, 'same');
  expect(unifiedDiff(`a\n${between}b\n`, `c\n${between}d\n`).match(/@@.*@@/g)).toEqual(headers);
});

test('a diff, applied to the old text, gives the new', () => {
  const text = fc
    .array(fc.constantFrom('a\n', 'b\n', 'c\n', '\n'), { maxLength: 40, size: 'max' })
    .map((lines) => lines.join(''));
  fc.assert(
    fc.property(text, text, (before, after) => applyPatch(before, unifiedDiff(before, after)) === after),
    { seed: 1 },
  );
});

test('past the bound on edits the diff is coarser, and still true', () => {
  const [before, after] = ['old', 'new'].map((word) => `head\n${numbered(20_000, word)}tail\n`);
  expect(applyPatch(before, unifiedDiff(before, after))).toBe(after);
});

test.each([
  ['text with a character across the cut', Buffer.from(`a${'é'.repeat(2000)}`), false],
  ['mostly ASCII in Latin-1', Buffer.from('# Größe der Warteschlange\n', 'latin1'), false],
  ['a NUL', Buffer.from('a\0b'), true],
  ['high bytes', Buffer.from([0x89, 0xff, 0xfe, 0x41]), true],
])('binary or not: %s', (_what, bytes, binary) => {
  expect(isBinary(bytes)).toBe(binary);
});
