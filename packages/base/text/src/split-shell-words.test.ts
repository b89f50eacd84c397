import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoteShellWord } from './shell-word.ts';
import { splitShellWords } from './split-shell-words.ts';

test.each<[string, string[]]>([
  [' a  b\n', ['a', 'b']],
  [`a"b c"'d e' ''`, ['ab cd e', '']],
  ['a\\ b "\\"\\\\\\n" \'\\\'', ['a b', '"\\\\n', '\\']],
  ['echo $HOME | wc # no comment', ['echo', '$HOME', '|', 'wc', '#', 'no', 'comment']],
])('%j splits into words', (line, words) => {
  expect(splitShellWords(line)).toEqual(words);
});

test.each([
  ['echo "a', 'No closing quotation'],
  ['echo a\\', 'No escaped character'],
])('%j is refused', (line, message) => {
  expect(() => splitShellWords(line)).toThrow(message);
});

test('quoted words are read back as they were', () => {
  const roundTrip = (words: string[]) =>
    void expect(splitShellWords(words.map(quoteShellWord).join(' '))).toEqual(words);
  fc.assert(fc.property(fc.array(fc.string()), roundTrip), { seed: 1 });
});
