import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

const FILES = { 'pillar/top.sls': "base: {'*': [all]}", 'pillar/all.sls': 'unset:', 'data/file': 'kept' };

test.each<[string, string, object, string]>([
  ['file.managed', 'data/file', { contents_pillar: 'unset' }, 'Pillar unset has no value'],
  ['file.serialize', 'data/file', { dataset_pillar: 'unset' }, 'Pillar unset has no value'],
  ['file.decode', 'data/file', { contents_pillar: 'unset' }, 'Pillar data not found'],
  ['file.decode', 'data/file', { encoded_data: '' }, 'Specify either'],
  ['file.symlink', 'data', { target: '', force: true }, "'target' must not be empty"],
  ['file.symlink', 'data', { target: 'other', force: true, backupname: null }, 'backupname is empty'],
  ['file.directory', 'data/file', { force: true, backupname: null }, 'backupname is empty'],
])('%s at %s with %j fails, and the file stays', async (fun, name, args, words) => {
  const { root, state } = await scratchMinion(FILES);
  const result = await state(fun, { name: join(root, name), ...args });
  expect(result).toMatchObject({ result: false, comment: expect.stringContaining(words) });
  expect(readFileSync(join(root, 'data/file'), 'utf8')).toBe('kept');
});

test.each([{ name: null }, { regex: '' }, { mtime: '' }])('file.find with %j deletes nothing', async (criteria) => {
  const { root, call } = await scratchMinion(FILES);
  const file = join(root, 'data/file');
  await expect(call('file.find', file, 'delete', keywords(criteria))).rejects.toThrow('nothing was deleted');
  expect(await call('file.find', file, keywords(criteria))).toEqual([file]);
});
