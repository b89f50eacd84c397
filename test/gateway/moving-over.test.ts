import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprintOf } from '@saltern/keys';
import { expect, test } from 'vitest';
import { command, eventually } from '../support/fleet.ts';
import { gatewayFleet, newSaltKey, publicHalf, recorded, StandIn } from './stand-in.ts';

const OTHER_KEY = newSaltKey();
const SALTS_PKI = {
  'old/master.pem': recorded.masterKey,
  'old/minions/web1': `${publicHalf(recorded.minionKey).replaceAll('\n', '\r\n')}\r\n`,
  'old/minions_rejected/gone': publicHalf(OTHER_KEY),
  'old/minions_pre/waiting': publicHalf(OTHER_KEY),
};
const KEYS = { minions: ['web1'], minions_pre: [], minions_rejected: ['gone'], minions_denied: [] };

/** The files that a Salt minion leaves on a host. */
const hostFiles = (host, minionKey, masterKey) => ({
  [`${host}/etc/salt/pki/minion/minion.pem`]: minionKey,
  [`${host}/etc/salt/pki/minion/minion_master.pub`]: publicHalf(masterKey),
});
const importKeys = (fleet, ...args) =>
  command('saltern', ['import-keys', '-c', fleet.masterDir, '--from', join(fleet.root, 'old'), ...args]).ended;
const ping = (fleet, host) => fleet.call(host, 'test.ping');

test("import-keys takes Salt's keys, twice over, names what it cannot take, and changes none of Salt's files", async () => {
  const fleet = await gatewayFleet({ files: SALTS_PKI, master: { auto_accept: false } });
  await fleet.daemons.master.stop('SIGTERM');
  fleet.write({ 'master/etc/salt/pki/master/saltern-gateway.pem': OTHER_KEY });
  expect(await importKeys(fleet)).toMatchObject({ status: 1, stderr: expect.stringContaining('--replace-master-key') });
  expect((await importKeys(fleet, '--replace-master-key')).stdout).toContain('1 accepted, 1 rejected, 0 here already');
  await fleet.startMaster();
  expect(await importKeys(fleet)).toMatchObject({ status: 0, stdout: expect.stringContaining('2 here already') });
  expect(await fleet.keys()).toEqual(KEYS);
  expect((await new StandIn(fleet).signIn()).key).toBeDefined();
  expect(readdirSync(join(fleet.root, 'old')).sort()).toEqual([
    'master.pem',
    'minions',
    'minions_pre',
    'minions_rejected',
  ]);
  for (const [path, text] of Object.entries(SALTS_PKI)) expect(readFileSync(join(fleet.root, path), 'utf8')).toBe(text);

  const good = publicHalf(OTHER_KEY);
  fleet.write({ 'old/minions/web1': good, 'old/minions/broken': good.slice(0, 99), 'old/minions/web2': good });
  const { status, stderr } = await importKeys(fleet);
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/broken: this is not an RSA.*\n.*web1.* has another key/),
  ]);
  expect((await fleet.keys()).minions).toEqual(['web1', 'web2']);
  fleet.write({ 'old/minions_rejected/web2': good });
  expect((await importKeys(fleet)).stderr).toContain('web2 is rejected under Salt, but accepted here');
});

test('a host upgrades by its Salt key, which then no longer counts until it is restored', async () => {
  const files = { ...SALTS_PKI, ...hostFiles('web1', recorded.minionKey, recorded.masterKey) };
  const fleet = await gatewayFleet({ files, master: { auto_accept: false } });
  await importKeys(fleet);
  const old = await new StandIn(fleet).start();
  fleet.configure('web1');
  expect((await ping(fleet, 'web1')).status).toBe(0);
  expect(await old.askOnce('_file_envs')).toEqual(['base']);

  old.stop();
  const daemon = fleet.startMinion('web1');
  await eventually(async () => (await fleet.ask('web1', 'test.echo', 'ours')).web1 === 'ours');
  expect(await fleet.keys()).toEqual(KEYS);
  expect(await old.askOnce('_file_envs')).toBe('bad load');
  expect(await old.signIn()).toMatchObject({ ret: false });
  expect((await importKeys(fleet)).stdout).toContain('1 upgraded');

  await daemon.stop('SIGTERM');
  expect((await importKeys(fleet, '--restore', 'web*')).stdout).toBe('web1 has its Salt key back.\n');
  expect((await old.signIn()).key).toBeDefined();
  expect(await fleet.keys()).toEqual(KEYS);
});

test("a host is denied without the accepted Salt key, and refuses a master without its Salt master's", async () => {
  const files = {
    ...SALTS_PKI,
    ...hostFiles('thief', OTHER_KEY, recorded.masterKey),
    ...hostFiles('wary', recorded.minionKey, OTHER_KEY),
  };
  const fleet = await gatewayFleet({ files, master: { auto_accept: false } });
  await importKeys(fleet);
  const { seen } = fleet.startMinion('thief', { id: 'web1' });
  await eventually(() => seen.stderr.includes('another key for this id'));

  fleet.configure('wary', { id: 'web1' });
  expect((await ping(fleet, 'wary')).stderr).toContain('does not hold the key of the Salt master');
  expect(fleet.read('wary/etc/salt/pki/minion/saltern-master.pub')).toBe('');
  fleet.configure('wary', { id: 'web1', master_finger: fingerprintOf(publicHalf(OTHER_KEY)) });
  expect((await ping(fleet, 'wary')).stderr).toContain("not that of 'master_finger'");
  fleet.configure('wary', { id: 'web1', master_finger: fingerprintOf(publicHalf(recorded.masterKey)) });
  expect((await ping(fleet, 'wary')).status).toBe(0);
});
