import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';
import { grainsFileText } from './file.ts';

test.each([
  ['is sorted, as Salt writes it', 'b: [1]\n', { b: [1], a: 2 }, 'a: 2\nb:\n- 1\n'],
  [
    'keeps its comments, order and layout',
    '# Set by hand\nz: [1]  # why\n\n# Roles\nroles:\n  # first\n  - web\nold: 1\n# The end\n',
    { z: [1], roles: ['web', 'db'], new: 1 },
    '# Set by hand\nz: [1]  # why\n\n# Roles\nroles:\n- web\n- db\n# The end\nnew: 1\n',
  ],
  ['keeps CRLF beside comments', '# note\r\na: 1\r\n', { a: 2 }, '# note\r\na: 2\r\n'],
  ['is written anew when its parts depend on each other', 'a: &x 1 # one\nb: *x\n', { a: 2, b: 1 }, 'a: 2\nb: 1\n'],
])('the grains file %s', (_rule, before, grains, after) => {
  expect(grainsFileText(before, mapping(grains))).toBe(after);
});

test('an edit by hand is seen by the next call, and a change keeps it and the mode', async () => {
  const minion = await scratchMinion({ 'etc/grains': 'rack: a\n' });
  const file = join(minion.root, 'etc/grains');
  chmodSync(file, 0o640);
  expect(await minion.call('grains.get', 'rack')).toBe('a');
  minion.write({ 'etc/grains': 'rack: b\n' });
  expect(await minion.call('grains.get', 'rack')).toBe('b');
  await minion.call('grains.setval', 'zone', 1);
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual(['rack: b\nzone: 1\n', 0o640]);
});

test('a change to a grain of the config holds until the config sets another value', async () => {
  const minion = await scratchMinion({ 'etc/minion': 'grains: {roles: [web]}', 'etc/grains': 'roles: [hidden]' });
  expect(await minion.call('grains.get', 'roles')).toEqual(['web']);
  await minion.call('grains.append', 'roles', 'db');
  await minion.call('saltutil.refresh_grains');
  expect(await minion.call('grains.get', 'roles')).toEqual(['web', 'db']);
  minion.write({ 'etc/minion': 'grains: {roles: [mail]}' });
  await minion.call('saltutil.refresh_grains');
  expect(await minion.call('grains.get', 'roles')).toEqual(['mail']);
});
