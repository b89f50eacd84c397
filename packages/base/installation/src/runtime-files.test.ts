import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installationAt, readBinary, runtimeFiles } from './index.ts';
import { librariesOf } from './node-files.ts';

const ROOT = resolve(import.meta.dirname, '../../../..');

function scratchNode() {
  const folder = mkdtempSync(join(tmpdir(), 'saltern-node-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'bin'));
  return join(folder, 'bin/node');
}

test.each([
  ['/opt/saltern', '/opt/saltern/node/bin/node', true, '/opt/saltern/bin'],
  ['/home/kim/saltern', '/usr/bin/node', false, '/home/kim/saltern/dist/bin'],
])('the commands of %s', (root, node, isSelfContained, commandsDir) =>
  expect(installationAt(root, node)).toEqual({ root, node, isSelfContained, commandsDir }),
);

test("a minion's runtime has one native library, and no cache or console", () => {
  const files = runtimeFiles({ root: ROOT, node: process.execPath }, 'minion');
  expect(files.filter(({ source }) => !existsSync(source))).toEqual([]);
  expect(files.filter(({ path }) => /\.cache$|console|libsql\//.test(path))).toEqual([]);
  const native = files.filter(({ path }) => path.endsWith('.node'));
  expect(native.map(({ source }) => readBinary(source).architecture)).toEqual([process.arch]);
  expect(files).toContainEqual(expect.objectContaining({ path: 'bin/salt-call', mode: 0o755 }));
});

test("a binary that needs the system's own libraries is refused", () => {
  const node = scratchNode();
  copyFileSync('/bin/bash', node);
  expect(() => librariesOf(node)).toThrow(/cannot be taken to another host: it needs this system's lib/);
});

test("a version manager's script is not taken for Node", () => {
  const node = scratchNode();
  writeFileSync(node, '#!/bin/sh\n');
  expect(() => librariesOf(node)).toThrow('is not a Linux binary for x64 or arm64');
});
