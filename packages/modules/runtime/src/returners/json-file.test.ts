import { linkSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Context } from '@saltern/engine';
import { localHost } from '@saltern/host';
import { afterAll, expect, test } from 'vitest';
import { jsonFile } from './json-file.ts';

const folder = mkdtempSync(join(tmpdir(), 'json-file-'));
afterAll(() => rmSync(folder, { recursive: true }));

const write = (filename: string, text: string) => jsonFile.take({ text }, { filename }, { host: localHost } as Context);

test('a file that is there becomes private, and a torn record does not spoil the next', async () => {
  const path = join(folder, 'old');
  writeFileSync(path, '{"text": "to', { mode: 0o644 });
  await write(path, 'a\r\u2028 saltern-key:v1:abc');
  expect(readFileSync(path, 'utf8')).toBe('{"text": "to\n{"text": "a\\r\\u2028 saltern-key:<redacted>"}\n');
  expect(statSync(path).mode & 0o007).toBe(0);
});

test.each([symlinkSync, linkSync])('nothing is written through a link', async (link) => {
  const [target, path] = [join(folder, `target-${link.name}`), join(folder, link.name)];
  writeFileSync(target, '');
  link(target, path);
  await expect(write(path, 'a')).rejects.toThrow(`Cannot write to ${path}`);
  expect(readFileSync(target, 'utf8')).toBe('');
});
