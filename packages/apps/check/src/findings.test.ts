import { decodeText } from '@saltern/values';
import { expect, test } from 'vitest';
import { Findings, sorted } from './findings.ts';

test.each([
  [{ file: 'a.sls' }, 3],
  [undefined, 3],
  [{ file: 'a.sls', line: 7 }, 7],
  [{ file: 'b.sls' }, undefined],
])('a Latin-1 letter on the third line of a.sls, reported at %j, is at line %j', (place, line) => {
  const findings = new Findings();
  try {
    decodeText(Buffer.from('a:\r\n  b:\r\n    Köln', 'latin1'), 'a.sls');
  } catch (error) {
    findings.addError('syntax', error, place);
  }
  expect(sorted(findings.found)).toMatchObject([{ line, message: 'The file is not UTF-8 text. Save it as UTF-8.' }]);
});
