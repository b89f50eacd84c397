import { expect, test } from 'vitest';
import { parseChecksum, pickChecksum } from './checksums.ts';

const [A, B] = ['a'.repeat(64), 'b'.repeat(64)];

test.each([
  [A, 'sha256'],
  [`SHA256=${A.toUpperCase()}\n`, 'sha256'],
  [`md5:${'0'.repeat(32)}`, 'md5'],
  [`md5=${A}`, undefined],
  ['sha256=abc', undefined],
])('%j is %s', (text, algorithm) => {
  expect(parseChecksum(text)?.algorithm).toBe(algorithm);
});

test.each([
  ['GNU', `${A}  app.tar.gz.sig\n${B}  app.tar.gz\n`],
  ['binary mode and CRLF', `${A} *other\r\n${B} *app.tar.gz\r\n`],
  ['BSD', `SHA256 (other) = ${A}\nSHA256 (app.tar.gz) = ${B}\n`],
  ['folders', `${A}  ./dist/other\n${B}  ./dist/app.tar.gz\n`],
  ['a bare digest behind a BOM', `\ufeff${B}\n`],
])('a file of sums: %s', (_form, text) => {
  expect(pickChecksum(text, ['app.tar.gz'])?.digest).toBe(B);
});
