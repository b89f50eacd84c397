import { chmodSync, linkSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { handOver, ownerOf } from './hand-over.ts';

const kernel = vi.hoisted(() => ({ guard: '1\n' }));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const readFileSync = (path, ...rest) =>
    path === '/proc/sys/fs/protected_hardlinks' ? kernel.guard : fs.readFileSync(path, ...rest);
  return { ...fs, readFileSync };
});

const user = { uid: 65_534, gid: 65_534, groups: [] };

function scratch() {
  const root = mkdtempSync(join(tmpdir(), 'hand-over-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, 'folder'));
  writeFileSync(join(root, 'file'), '');
  return [join(root, 'folder'), join(root, 'file')];
}

describe('handing over', { tags: 'root' }, () => {
  test('a folder in the place of a log, and one for all users, are refused', () => {
    const [folder] = scratch();
    expect(() => handOver(user, { folders: [], files: [folder] })).toThrow('must name a file');
    chmodSync(folder, 0o1777);
    expect(() => handOver(user, { folders: [folder], files: [] })).toThrow('for all users');
    expect(ownerOf(folder)).toBe(0);
  });

  test("root's file in the user's folder is given only where the user cannot have linked it there", () => {
    const [folder, file] = scratch();
    kernel.guard = '0\n';
    handOver(user, { folders: [folder], files: [] });
    linkSync(file, join(folder, 'linked'));
    handOver(user, { folders: [folder], files: [] });
    expect([ownerOf(folder), ownerOf(file)]).toEqual([user.uid, 0]);
    kernel.guard = '1\n';
    handOver(user, { folders: [folder], files: [] });
    expect(ownerOf(file)).toBe(user.uid);
  });
});
