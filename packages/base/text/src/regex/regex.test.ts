import fc from 'fast-check';
import { expect, test } from 'vitest';
import { repr } from '../../../values/src/print.ts';
import { tuple, type Value } from '../../../values/src/value.ts';
import { escapeRegex, UNICODE } from './characters.ts';
import { backtrackingMatcher, translatedMatcher } from './matcher.ts';
import { parsePattern } from './parse.ts';
import { compileRegex } from './regex.ts';
import { isTranslatable } from './translate.ts';

/** Python's `findall`: each match's text, its only group, or a tuple of its groups. */
const findAll = (pattern: string, text: string): Value[] =>
  compileRegex(pattern)
    .matchAll(text)
    .map((match) => {
      const groups = match.groups.map((group) => group ?? '');
      return groups.length > 1 ? tuple(groups) : (groups[0] ?? match.text);
    });

test.each([
  ['\\w+$', 'a b\n', "['b']"],
  ['b\\Z|\\Aa', 'ab\n', "['a']"],
  ['(?m)^.+$', 'a\r\nb', "['a\\r', 'b']"],
  ['(?s)a.', 'a\n', "['a\\n']"],
  ['\\b\\w+\\b', 'Größe ٣', "['Größe', '٣']"],
  ['(?a)\\w+', 'Größe', "['Gr', 'e']"],
  ['[^\\W\\d]+', 'a1é_', "['a', 'é_']"],
  ['(?x) a \\  b  # note\n [ #]', 'a b#', "['a b#']"],
  ['(?i)é', 'É', "['É']"],
  ['a(?i:[b-c]d)', 'aBD ABD', "['aBD']"],
  ['(?P<q>["\'])(.*?)(?P=q)', '"a\'b"', '[(\'"\', "a\'b")]'],
  ['(")?(\\w)\\1', 'a "b" c', "[('\"', 'b')]"],
  ['("?)(\\w)\\1', 'a "b"', "[('', 'a'), ('\"', 'b')]"],
  ['(a)\\1{2}(b*)\\2', 'aaa', "[('a', '')]"],
  ['[]a-]{,2}x{', ']-x{', "[']-x{']"],
  ['\\-\\/\\101\\x42', '-/AB', "['-/AB']"],
  ['a++a|(?>b*)b', 'aabb', '[]'],
  ['|a', 'a', "['', 'a', '']"],
  ['\\B|.', '😀', "['', '😀', '']"],
  ['[^x]', '\udc80', "['\\udc80']"],
])('%j finds in %j', (pattern, text, expected) => {
  expect(repr(findAll(pattern, text))).toBe(expected);
});

test('match is anchored at the start, and fullMatch at both ends', () => {
  const regex = compileRegex('a|ab');
  expect([regex.match('ab')?.text, regex.fullMatch('ab')?.text, regex.match('ba')]).toEqual(['a', 'ab', undefined]);
  expect(regex.search('ba')).toEqual({ text: 'a', start: 1, end: 2, groups: [] });
});

test('an optional group that matched nothing is empty, and one that took no part is null', () => {
  expect(compileRegex('a(.*)?(b)?').match('a')?.groups).toEqual(['', null]);
});

test.each([
  ['(?:(a)|b)+', 'ab', 'ab', ['a']],
  ['((a)|(b))*?c', 'abc', 'abc', ['b', 'a', 'b']],
  ['(?:(\\w)(=\\d)?,){2}', 'a=1,b,', 'a=1,b,', ['b', '=1']],
  ['(?:(a)|b)+\\1', 'aba', 'aba', ['a']],
  ['(?i)(?:(é)|b)+\\1', 'ébÉ', 'ébÉ', ['é']],
  ['(?:(a)|b)+(?<=(ab))', 'aba', 'ab', ['a', 'ab']],
  ['(a*)*', 'aa', 'aa', ['']],
  ['(a*)+b', 'b', 'b', ['']],
  ['(?:|a)*', 'a', '', []],
  ['(a|){0,1}', 'b', '', ['']],
])('within a repeat, %j on %j keeps earlier groups and counts an empty round', (pattern, text, matched, groups) => {
  expect(compileRegex(pattern).search(text)).toMatchObject({ text: matched, groups });
});

test('such a repeat may have more rounds than the stack has frames', () => {
  expect(compileRegex('(?:(a)|b)+').fullMatch(`a${'b'.repeat(100_000)}`)?.groups).toEqual(['a']);
});

test('both ways of matching agree wherever a pattern can be translated', () => {
  const { piece } = fc.letrec((tie) => ({
    piece: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('a', 'b', '.', '^', '$', '', '(?<=a)'),
      fc
        .tuple(
          fc.constantFrom('(X)', 'XY', '(?:X|Y)', '(?:X)*', '(X)+?', '(X)?', '(?:X){1,2}', '(?=X)', '(?!X)', '(?>X)'),
          tie('piece'),
          tie('piece'),
        )
        .map(([shape, x, y]) => shape.replace('X', () => x).replace('Y', () => y)),
    ),
  }));
  const texts = fc.string({ unit: fc.constantFrom('a', 'b', '😀'), maxLength: 6 });
  fc.assert(
    fc.property(piece, texts, fc.constantFrom('anywhere', 'start', 'whole'), (source, text, form) => {
      const pattern = parsePattern(source, {}, UNICODE);
      fc.pre(isTranslatable(pattern));
      expect(backtrackingMatcher(pattern, form)(text, 0)).toEqual(translatedMatcher(pattern, form)(text, 0));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  ['(?P<k>\\w)=(\\w)', '\\g<2>0\\g<k>\\n$1\\.', 'a=b', 0, 'b0a\n$1\\.'],
  ['(a)|b', '[\\1]', 'ab', 0, '[a][]'],
  ['x*', '-', 'axb', 0, '-a--b-'],
  ['a', 'b', 'aaa', 2, 'bba'],
])('%j is replaced by %j', (pattern, template, text, count, expected) => {
  expect(compileRegex(pattern).replace(text, template, count)).toBe(expected);
});

test.each([
  ['*a', 'nothing to repeat at position 0'],
  ['a**', 'multiple repeat at position 2'],
  ['a(b', 'missing ), unterminated subpattern at position 1'],
  ['a)', 'unbalanced parenthesis at position 1'],
  ['[a', 'unterminated character set at position 0'],
  ['[z-a]', 'bad character range z-a'],
  ['\\p{L}', 'bad escape \\p'],
  ['(a)\\2', 'invalid group reference 2'],
  ['a(?i)', 'global flags not at the start'],
  ['(a)?(?(1)b)', 'conditional groups are not supported'],
  ['\\N{DASH}', 'not supported'],
])('refuses %j', (pattern, expected) => {
  expect(() => compileRegex(pattern)).toThrow(expected);
});

test.each(['\\2', '\\g<x>', '\\d', '\\'])('refuses the replacement %j', (template) => {
  expect(() => compileRegex('(a)').replace('a', template)).toThrow('Invalid replacement');
});

test('a pattern that would run for ever is stopped', () => {
  expect(() => compileRegex('(a+)+b', { timeoutMs: 20 }).match('a'.repeat(80))).toThrow('was stopped after');
});

test('escaped text matches just itself', () => {
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.string({ unit: 'binary' })), fc.boolean(), (text, verbose) => {
      expect(compileRegex(escapeRegex(text), { verbose }).match(`${text}x`)?.text).toBe(text);
    }),
    { seed: 1, numRuns: 300 },
  );
});
