import { chmodSync, existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprintOf, identityFrom, loadIdentity, loadMasterKey } from '@saltern/keys';
import { expect, test } from 'vitest';
import { connectAs, sessionAs } from '../support/bus.ts';
import { command, scratchFleet } from '../support/fleet.ts';

const pkiOf = (name) => `${name}/etc/salt/pki/${name === 'master' ? name : 'minion'}`;
const answerOf = async (fleet, id, ...args) => JSON.parse((await fleet.call(id, ...args)).stdout).local;

test("the master's key is rotated twice and retired, and no minion is locked out", async () => {
  const fleet = await scratchFleet({ minions: ['up'] });
  const first = loadMasterKey(join(fleet.root, pkiOf('master'))).public;
  for (const id of ['away', 'new']) fleet.configure(id, { master_finger: fingerprintOf(first) });
  await fleet.call('away', 'test.ping');
  // Like a minion of release 0.1, it does not learn keys.
  const identity = identityFrom();
  const old = await sessionAs(fleet, 'old', { role: 'daemon', identity });

  const second = await fleet.runner('key.rotate_master');
  expect(second.old).toEqual([fingerprintOf(first)]);
  expect(second.need_old).toEqual({
    away: expect.stringMatching(/^Not connected/),
    old: expect.stringMatching(/^Connected/),
  });
  old.close();
  await fleet.daemons.master.stop();
  const { current } = await fleet.runner('key.rotate_master');
  await fleet.startMaster();
  await fleet.untilUp('up');
  for (const id of ['away', 'new']) expect(await answerOf(fleet, id, 'key.finger_master')).toBe(current);
  const stillOld = await sessionAs(fleet, 'old', { masterKey: first, identity });
  // Another key under its id does not speak for it.
  await expect(sessionAs(fleet, 'old')).rejects.toMatchObject({ reason: 'denied' });

  expect(await fleet.run('salt-run', 'key.retire_master')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/still needed by old\b/),
  });
  expect(await fleet.runner('key.retire_master', 'force=True')).toEqual({
    current,
    retired: [second.current, fingerprintOf(first)],
    locked_out: ['old'],
  });
  expect(await stillOld.closed).toMatchObject({ message: expect.stringContaining('retired') });
  expect(await fleet.ask('up', 'key.finger_master')).toEqual({ up: current });

  // The store has a copy of the keys.
  await fleet.daemons.master.stop();
  rmSync(join(fleet.root, pkiOf('master'), 'saltern-master.rotations'));
  await fleet.startMaster();
  await expect(sessionAs(fleet, 'old', { masterKey: first, identity })).rejects.toMatchObject({
    reason: 'unreachable',
  });
  expect(await answerOf(fleet, 'away', 'test.ping')).toBe(true);
  expect((await fleet.run('salt-key', '-F')).stdout).toContain(current);
});

test('a pre-seeded minion needs no acceptance, nor does its next key, which opens what was sealed for the first', async () => {
  const fleet = await scratchFleet({ master: { auto_accept: false } });
  const made = join(fleet.root, 'made');
  const generate = (id) =>
    command('salt-key', ['-c', '/nonexistent', `--gen-keys=${id}`, '--gen-keys-dir', made]).ended;
  await Promise.all([generate('web'), generate('spare')]);
  const [pem, pub] = [fleet.read('made/web.pem'), fleet.read('made/web.pub')];
  expect(await generate('web')).toMatchObject({ status: 1, stderr: expect.stringContaining('never overwritten') });
  expect([fleet.read('made/web.pem'), statSync(join(made, 'web.pem')).mode & 0o777]).toEqual([pem, 0o400]);
  // As after a masterless run.
  loadIdentity(join(fleet.root, pkiOf('web')));
  const seeds = `${pkiOf('master')}/minions`;
  fleet.write({
    [`${pkiOf('web')}/minion.pem`]: pem.replace('\n', '\r\n'),
    [`${seeds}/web`]: `\ufeff${pub.replace('\n', '\r\n')}`,
    [`${seeds}/spare`]: fleet.read('made/spare.pub'),
    [`${seeds}/loose`]: fleet.read('made/spare.pub'),
  });
  chmodSync(join(fleet.root, seeds, 'loose'), 0o666);
  fleet.startMinion('web');
  await fleet.untilUp('web');
  expect(await fleet.keys()).toMatchObject({ minions: ['spare', 'web'] });
  expect(existsSync(join(fleet.root, seeds, 'web'))).toBe(false);

  const [target, before] = [join(fleet.root, 'target'), loadIdentity(join(fleet.root, pkiOf('web')))];
  const token = await fleet.runner('secret.seal', 'web', 'hunter2');
  fleet.write({ target: 'at first\n', 'salt/app.sls': `${target}: {file.managed: [contents: "${token}"]}` });
  await fleet.salt('web', 'state.apply', 'app');
  const { web: finger } = await fleet.ask('web', 'key.rotate');
  expect(finger).not.toBe(fingerprintOf(before.publicKey));
  await fleet.salt('web', 'state.undo');
  expect(fleet.read('target')).toBe('at first\n');
  await fleet.salt('web', 'state.apply', 'app');
  expect(fleet.read('target')).toBe('hunter2\n');
  expect(await fleet.keys()).toMatchObject({ minions: ['spare', 'web'], minions_denied: [], minions_pre: [] });
  expect((await fleet.run('salt-key', '--rotate-aes-key', 'False', '-f', 'web')).stdout).toContain(finger);

  const refusalOf = async (options) => (await (await connectAs(fleet, 'web', options)).closed).reason;
  expect(await refusalOf({ identity: before })).toBe('denied');
  expect(await refusalOf({ previous: before })).toBe('denied');
  const { publicKey } = loadIdentity(join(fleet.root, pkiOf('web')));
  expect(await refusalOf({ previous: { ...before, publicKey } })).toBe('malformed');
});
