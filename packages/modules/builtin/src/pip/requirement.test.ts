import { expect, test } from 'vitest';
import { isSatisfiedBy, parseRequirement } from './requirement.ts';

test.each([
  ['Acme_DB[fast] >= 1.0', 'acme-db'],
  ['acme @ https://example.test/a.zip', 'acme'],
  ['git+https://example.test/a.git@v1#egg=Acme', 'acme'],
  ['https://example.test/a.zip', undefined],
  ['acme-1.0-py3-none-any.whl', undefined],
])('%s names %s', (text, name) => {
  expect(parseRequirement(text).name).toBe(name);
});

test.each<[string, string, boolean]>([
  ['a', '0.1', true],
  ['a==1.0', '1.0.0', true],
  ['a==1.0', '1.0+local', true],
  ['a==1.*', '1.9', true],
  ['a==1.*', '2.0', false],
  ['a != 1.2', '1.2', false],
  ['a>=1.9,<2', '1.10', true],
  ['a>=1.0', '1.0rc1', false],
  ['a>=1.0a1', '1.0.dev1', false],
  ['a>=1.0', '1.0.post1', true],
  ['a~=1.4.2', '1.4.9', true],
  ['a~=1.4.2', '1.5.0', false],
  ['a>2; python_version > "3"', '1!0.1', true],
])('%s with %s installed', (text, installed, expected) => {
  expect(isSatisfiedBy(parseRequirement(text), installed)).toBe(expected);
});
