import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

const BY_HAND = '\ufeff# By hand\r\nzone: "a"  # why\r\nroles:\r\n  # first\r\n  - web\r\n  - mail # soon gone\r\n';

test.each([
  [['grains.setval', 'zone', 'b'], '"a"', '"b"'],
  [['grains.append', 'roles', 'db'], 'gone\r\n', 'gone\r\n  - db\r\n'],
  [['grains.remove', 'roles', 'mail'], '  - mail # soon gone\r\n', ''],
  [['grains.delkey', 'zone'], 'zone: "a"  # why\r\n', ''],
  [['state.single', 'grains.present', keywords({ name: 'rack', value: 7 })], 'gone\r\n', 'gone\r\nrack: 7\r\n'],
])('%j keeps the rest of the file as it is', async (call, old, changed) => {
  const minion = await scratchMinion({ 'etc/grains': BY_HAND });
  await minion.call(...call);
  expect(readFileSync(join(minion.root, 'etc/grains'), 'utf8')).toBe(BY_HAND.replace(old, changed));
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
