import fc from 'fast-check';
import { expect, test } from 'vitest';
import { repr } from '../../values/src/index.ts';
import { parseArgumentValue, parseFunctionArguments } from './function-arguments.ts';

test.each([
  ['0644', '644'],
  ['1.0', '1.0'],
  ['1_000', "'1_000'"],
  ['None', 'None'],
  ['none', "'none'"],
  ['---', "'---'"],
  ['#', "'#'"],
  ['{a}', "{'a': None}"],
  ['{a: 1', "'{a: 1'"],
  [' [a]', "' [a]'"],
  ['[a] # c', "['a']"],
  ['{"a": "b#c"}', "{'a': 'b#c'}"],
  ['"a # b"', `'"a # b"'`],
  ['"a\\nb"', "'a\\nb'"],
  ['a: b\nc: d', "'a: b\\nc: d'"],
  ['*a', "'*a'"],
  ['!x', "'!x'"],
  ['! grep -q x /f', "'! grep -q x /f'"],
])('%j is read as %s', (word, expected) => {
  expect(repr(parseArgumentValue(word))).toBe(expected);
});

test('only a name before the sign makes a keyword', () => {
  const { args, kwargs } = parseFunctionArguments('test.arg', ['é=1', 'a b=1', '1=2', 'a==b', 'v=1.10'], ['v']);
  expect([repr(args), repr(kwargs)]).toEqual(["['a b=1', '1=2', 'a==b']", "{'é': 1, 'v': '1.10'}"]);
});

test('a script that starts with an assignment is no keyword', () => {
  expect(parseFunctionArguments('cmd.run', ['a=1\necho $a']).args).toEqual(['a=1\necho $a']);
});

test('any word can be read, and a secret stays as it was typed', () => {
  const word = fc.string({ unit: fc.constantFrom(...'a0_ \n:-#=[]{},"\'&*!|>%@~.') });
  const property = fc.property(word, (typed) => {
    const { args, kwargs } = parseFunctionArguments('test.arg', [typed]);
    expect(args.length + kwargs.size).toBe(1);
    expect(parseFunctionArguments('secret.seal', [typed]).args).toEqual([typed]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
