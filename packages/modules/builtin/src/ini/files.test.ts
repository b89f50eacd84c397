import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';

async function setUp(bytes: Buffer | string) {
  const { root, state } = await scratchMinion({});
  const name = join(root, 'app.ini');
  writeFileSync(name, bytes);
  return { read: () => readFileSync(name), present: (more: object) => state('ini.options_present', { name, ...more }) };
}

test.each([
  ['utf-16', '\ufeff', 'utf16le'],
  ['utf-16-le', '\ufeff', 'utf16le'],
  ['utf-16-le', '', 'utf16le'],
  ['latin-1', '', 'latin1'],
] as const)('a file in %s stays in it', async (encoding, mark, nodeName) => {
  const { read, present } = await setUp(Buffer.from(`${mark}[größe]\r\na = ä\r\n`, nodeName));
  const args = { encoding, sections: { größe: { b: 'ö' } } };
  await present(args);
  expect(read().toString(nodeName)).toBe(`${mark}[größe]\r\na = ä\r\nb = ö\r\n`);
  expect(await present(args)).toMatchObject({ result: true, comment: 'No anomaly detected' });
});

test('a file in another encoding than the one given is left alone', async () => {
  const { read, present } = await setUp('a = ä\n');
  expect((await present({ encoding: 'ascii', sections: { b: 1 } })).comment).toContain('ascii');
  expect(read().toString()).toBe('a = ä\n');
});

test.each([[null], [{ main: null }]])('strict with the sections %j removes nothing', async (sections) => {
  const { read, present } = await setUp('top = 1\n[main]\na = 1\n');
  await present({ strict: true, sections });
  expect(read().toString()).toBe('top = 1\n[main]\na = 1\n');
});
