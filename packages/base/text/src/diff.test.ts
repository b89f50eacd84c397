import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isBinary, splitLines, unifiedDiff } from './diff.ts';

const numbered = (count: number, word: string): string =>
  Array.from({ length: count }, (_, n) => `${word}${n}\n`).join('');

function applyPatch(before: string, diff: string): string {
  const old = splitLines(before);
  let [text, at] = ['', 0];
  for (const line of splitLines(diff).slice(2)) {
    const [, first, length] = /^@@ -(\d+)(?:,(\d+))?/.exec(line) ?? [];
    if (first !== undefined) {
      const start = Number(first) - (length === '0' ? 0 : 1);
      [text, at] = [text + old.slice(at, start).join(''), start];
    } else if (line[0] !== '+' && old[at++] !== line.slice(1)) throw new Error(`The old text lacks ${line}`);
    else if (line[0] !== '-') text += line.slice(1);
  }
  return text + old.slice(at).join('');
}

test.each([
  ['a\nb\n', 'b\na\n', '--- \n+++ \n@@ -1,2 +1,2 @@\n+b\n a\n-b\n'],
  ['a\nb\n', 'a\na\nb\n', '--- \n+++ \n@@ -1,2 +1,3 @@\n+a\n a\n b\n'],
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

test.each([
  [198, ' }'],
  [199, '-}'],
])('a line that fills a new text of %i and one more is matched only in a short one', (count, shown) => {
  expect(unifiedDiff('a\n}\n', `b\n${'}\n'.repeat(count)}`)).toContain(`\n${shown}\n`);
});

test('past the bound on comparisons the diff is coarser, and still true', () => {
  const cycle = (step: number) => Array.from({ length: 80_000 }, (_, n) => `${(n * step) % 101}\n`).join('');
  const [before, after] = [`head\n${cycle(1)}tail\n`, `head\n${cycle(2)}tail\n`];
  expect(applyPatch(before, unifiedDiff(before, after)) === after).toBe(true);
});

test.each([
  ['text with a character across the cut', Buffer.from(`a${'é'.repeat(2000)}`), false],
  ['mostly ASCII in Latin-1', Buffer.from('# Größe der Warteschlange\n', 'latin1'), false],
  ['a NUL', Buffer.from('a\0b'), true],
  ['high bytes', Buffer.from([0x89, 0xff, 0xfe, 0x41]), true],
])('binary or not: %s', (_what, bytes, binary) => {
  expect(isBinary(bytes)).toBe(binary);
});
