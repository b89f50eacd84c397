import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '@saltern/values';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { atTarget } from './file-lookup.ts';
import { localFiles } from './files.ts';

const modeOf = (path: string): number => statSync(path).mode & 0o7777;

test('a write keeps the mode of the old file, and bytes that are not UTF-8', () => {
  const path = join(scratchFolder({ file: 'old' }), 'file');
  chmodSync(path, 0o2750);
  localFiles.write(path, Buffer.from([0xf6, 0xff, 0]));
  expect([[...readFileSync(path)], modeOf(path)]).toEqual([[0xf6, 0xff, 0], 0o2750]);
});

test('a write that fails leaves the old file whole, and no other', () => {
  const root = scratchFolder({ file: 'old' });
  expect(() => localFiles.write(join(root, 'file'), { copyOf: root })).toThrow('EISDIR');
  expect([readdirSync(root), readFileSync(join(root, 'file'), 'utf8')]).toEqual([['file'], 'old']);
});

test('a write follows a link that leads nowhere yet, and replace takes its place', () => {
  const root = scratchFolder({});
  symlinkSync('target', join(root, 'link'));
  localFiles.write(join(root, 'link'), 'through');
  localFiles.replace(join(root, 'link'), 'instead');
  expect(['target', 'link'].map((name) => readFileSync(join(root, name), 'utf8'))).toEqual(['through', 'instead']);
});

test('a loop of links is an error', () => {
  const root = scratchFolder({});
  symlinkSync('loop', join(root, 'loop'));
  expect(() => localFiles.write(join(root, 'loop'), '')).toThrow('ELOOP');
});

test('a write removes the temporary file of a dead process, but not that of a live one', () => {
  const root = scratchFolder({});
  const live = localFiles.writeTemporary(scratchFolder({}), '').replace(/.*\//, '');
  for (const name of [live, '.saltern-4194304-0-0123456789ab']) writeFileSync(join(root, name), 'secret');
  localFiles.write(join(root, 'file'), 'new');
  expect(readdirSync(root).sort()).toEqual([live, 'file']);
});

test("the mode of a link's target is not changed with the link's attributes", () => {
  const root = scratchFolder({ target: '' });
  chmodSync(join(root, 'target'), 0o600);
  symlinkSync('target', join(root, 'link'));
  localFiles.setLinkAttributes(join(root, 'link'), { mode: 0o777 });
  expect(modeOf(join(root, 'target'))).toBe(0o600);
});

test('beneath refuses a link on the way, and is not misled by one that appears meanwhile', () => {
  const root = scratchFolder({ 'outside/file': 'theirs', 'tree/folder/file': 'ours' });
  const [tree, folder] = [join(root, 'tree'), join(root, 'tree/folder')];
  localFiles.beneath(tree, join(folder, 'file'), (pinned) => {
    localFiles.rename(folder, join(tree, 'moved'));
    symlinkSync('../outside', folder);
    localFiles.remove(pinned);
  });
  expect([readdirSync(join(root, 'outside')), readdirSync(join(tree, 'moved'))]).toEqual([['file'], []]);
  expect(() => localFiles.beneath(tree, join(folder, 'file'), localFiles.remove)).toThrow(folder);
  expect(() => localFiles.beneath(tree, join(root, 'outside/file'), localFiles.remove)).toThrow('lies outside');
});

test('removing a folder spares what its links point to', () => {
  const root = scratchFolder({ 'outside/file': '' });
  mkdirSync(join(root, 'tree'));
  symlinkSync('../outside', join(root, 'tree/link'));
  localFiles.remove(join(root, 'tree'));
  expect(readdirSync(root, { recursive: true })).toEqual(['outside', 'outside/file']);
});

test('a large file is written without a name, and arrives whole', () => {
  const root = scratchFolder({ file: 'old' });
  const bytes = Buffer.alloc(5 * 2 ** 20, 'large');
  localFiles.write(join(root, 'file'), bytes, { mode: 0o640 });
  expect([readdirSync(root), modeOf(join(root, 'file'))]).toEqual([['file'], 0o640]);
  expect(readFileSync(join(root, 'file')).equals(bytes)).toBe(true);
});

test('a pipe is neither read nor waited for', () => {
  const pipe = join(scratchFolder(), 'pipe');
  execFileSync('mkfifo', [pipe]);
  expect(() => localFiles.read(pipe)).toThrow('is not a regular file');
  expect(() => localFiles.digest(pipe, 'sha256')).toThrow('is not a regular file');
  expect(() => localFiles.write(pipe, 'text')).toThrow(`ENXIO: no such device or address, open '${pipe}'`);
});

test('any path resolves as the kernel has it', () => {
  const root = scratchFolder({ 'a/b/file': '' });
  const links = { 'a/up': '..', 'a/b/far': join(root, 'a'), near: 'a/b/', last: 'near/file', none: 'gone' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  const names = ['a', 'b', 'file', 'up', 'far', 'near', 'last', 'none', '.', '..', ''];
  const outcome = (look: () => unknown) => {
    try {
      return look();
    } catch (error) {
      return errorCode(error);
    }
  };
  for (const path of names.flatMap((x) => names.flatMap((y) => names.map((z) => `${root}/a/../${x}/${y}/${z}`)))) {
    const real = outcome(() => realpathSync.native(path));
    expect([path, outcome(() => atTarget(path, (entry) => (entry.status ? entry.real : 'ENOENT')))]).toEqual([
      path,
      real,
    ]);
  }
});
