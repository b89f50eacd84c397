import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadMasterConfig } from '@saltern/config';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder, writeFiles } from '../../../../../test/support/scratch.ts';
import { bytesOf, openPillarRoots, openRoots, readTreeText } from '../index.ts';
import { SnapshotArchive, SnapshotDisk, SnapshotTaker } from './index.ts';

function masterOver(files, given = () => ({}), limits = undefined) {
  const [root, home] = [scratchFolder(files), scratchFolder()];
  const roots = { file_roots: { base: [`${root}/salt`] }, pillar_roots: { base: [`${root}/pillar`] } };
  const { settings } = loadMasterConfig({ configDir: home, overrides: { root_dir: home, ...roots, ...given(root) } });
  const archive = new SnapshotArchive(settings);
  const taker = new SnapshotTaker(archive, settings, limits);
  const folder = join(settings.data_dir, 'snapshots-1');
  return {
    root,
    settings,
    archive,
    folder,
    stored: (kind) => readdirSync(join(folder, kind)).map((name) => join(folder, kind, name)),
    async take() {
      const id = await taker.take();
      const pinned = new SnapshotDisk(archive.manifest(id), archive).over(settings);
      const served = openRoots(pinned.file_roots, pinned);
      return { id, served, pillar: openPillarRoots(pinned), text: (path) => readTreeText(served, 'base', path) };
    },
  };
}

function symlinked(target, path) {
  rmSync(path, { force: true });
  symlinkSync(target, path);
}

test('files stay as they were, whatever is edited, added or removed', async () => {
  const master = masterOver({ 'salt/a': 'old', 'salt/d/b': 'b', 'pillar/p': 'hunter2' });
  const first = await master.take();
  expect((await master.take()).id).toBe(first.id);
  rmSync(join(master.root, 'salt/d'), { recursive: true });
  writeFiles(master.root, { 'salt/a': 'new', 'salt/c': '', 'pillar/p': 'changed' });
  expect([await first.text('a'), await first.text('d/b'), await first.text('c')]).toEqual(['old', 'b', undefined]);
  expect(await readTreeText(first.pillar, 'base', 'p')).toBe('hunter2');
  expect(await (await master.take()).text('a')).toBe('new');
  const kept = [...master.stored('files'), ...master.stored('manifests')].map((path) => readFileSync(path, 'latin1'));
  expect(kept.join()).not.toMatch(/hunter2|pillar/);
});

test('a file past the limits is not copied, and is refused once it has changed', async () => {
  const files = { 'salt/large': 'x'.repeat(11), 'salt/last': 'y'.repeat(9), 'salt/a': 'a', 'pillar/p': 'p'.repeat(10) };
  const master = masterOver(files, undefined, { fileBytes: 10, totalBytes: 15 });
  const { text } = await master.take();
  expect([master.stored('files').length, await text('large')]).toEqual([2, 'x'.repeat(11)]);
  writeFiles(master.root, { 'salt/large': 'z'.repeat(12), 'salt/last': '' });
  for (const path of ['large', 'last']) await expect(text(path)).rejects.toThrow('too large for a copy');
});

test('a damaged copy is never served, and the next snapshot makes it again', async () => {
  const master = masterOver({ 'salt/a': 'right' });
  const { text } = await master.take();
  const damage = () => writeFileSync(master.stored('files')[0], Buffer.alloc(33));
  damage();
  expect(await text('a')).toBe('right');
  await master.take();
  writeFiles(master.root, { 'salt/a': 'wrong' });
  expect(await text('a')).toBe('right');
  damage();
  await expect(text('a')).rejects.toThrow('has no copy of it');
});

test('an old snapshot is removed with the copies that no other has', async () => {
  const master = masterOver({ 'salt/a': 'old', 'salt/b': 'same' });
  const old = await master.take();
  writeFiles(master.root, { 'salt/a': 'new' });
  const recent = await master.take();
  utimesSync(join(master.folder, 'manifests', old.id), 1, 1);
  await master.archive.removeUnused(60_000);
  rmSync(join(master.root, 'salt'), { recursive: true });
  expect([master.archive.manifest(old.id), master.stored('files').length]).toEqual([undefined, 2]);
  expect([await recent.text('a'), await recent.text('b')]).toEqual(['new', 'same']);
});

test('any tree of files and links is served from a snapshot as it was from the disk', async () => {
  const paths = ['salt/a', 'salt/d/a', 'salt/d/e/a', 'salt/.git/a', 'envs/dev/a', 'envs/dev/d', 'shared/a', 'out/a'];
  const asked = ['a', 'd', 'd/a', 'd/e/a', 'a/a', 'd/a/a', 'a/d/a', '.git/a', 'd/e/a/d/a'];
  const names = fc.constantFrom('a', 'd', 'e', '..', '..', '..', '.', '.git', 'salt', 'shared', 'out');
  const targets = fc.array(fc.option(fc.array(names, { minLength: 1, maxLength: 3 }), { freq: 2 }), {
    minLength: 8,
    maxLength: 8,
  });
  const given = (root) => ({
    file_roots: { base: [`${root}/sal?`, `${root}/absent`], __env__: [`${root}/envs/__env__`, `${root}/salt`] },
    symlink_targets: [`${root}/shared`],
  });
  async function allOf(files) {
    const seen = [];
    for (const saltenv of ['base', 'dev', 'other']) {
      seen.push(await files.list(saltenv));
      for (const path of asked)
        seen.push(await files.find(saltenv, path).then((file) => file && `${file.mode} ${bytesOf(file)}`, String));
    }
    return seen;
  }
  const property = fc.asyncProperty(targets, async (links) => {
    const master = masterOver({}, given);
    for (const [index, path] of paths.map((each) => join(master.root, each)).entries()) {
      mkdirSync(dirname(path), { recursive: true });
      if (links[index]) symlinkSync(links[index].join('/'), path);
      else writeFileSync(path, path);
    }
    const live = await allOf(openRoots(master.settings.file_roots, master.settings));
    const { served } = await master.take();
    for (const name of readdirSync(master.root)) rmSync(join(master.root, name), { recursive: true });
    expect(await allOf(served)).toEqual(live);
  });
  await fc.assert(property, { seed: 14, numRuns: 30 });
});

test.each([
  ['an edit that keeps the size', (root) => writeFileSync(`${root}/salt/d/a`, 'new')],
  ['a new file', (root) => writeFileSync(`${root}/salt/d/b`, '')],
  ['a new mode', (root) => chmodSync(`${root}/salt/d/a`, 0o700)],
  ['a root that appears', (root) => mkdirSync(`${root}/pillar`)],
  ['a broken link that is mended', (root) => writeFileSync(`${root}/shared/late`, '')],
  ['a root that is a link, turned to another folder', (root) => symlinked('shared', `${root}/current`)],
])('a tree that has been still for a while gets a new snapshot after %s', async (_change, change) => {
  const master = masterOver({ 'salt/d/a': 'old', 'shared/x': '' }, (root) => ({
    file_roots: { base: [`${root}/current`] },
    symlink_targets: [`${root}/shared`],
  }));
  symlinked('salt', `${master.root}/current`);
  symlinked('../shared/late', `${master.root}/salt/link`);
  // Times on disk must differ from those of the change, and look older than a file system's tick.
  await sleep(20);
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  onTestFinished(() => later.mockRestore());
  await master.take();
  const { id } = await master.take();
  const packing = vi.spyOn(master.archive, 'addManifest');
  expect([(await master.take()).id, packing.mock.calls.length]).toEqual([id, 0]);
  change(master.root);
  expect((await master.take()).id).not.toBe(id);
});
