import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMasterConfig, silentLog } from '@saltern/config';
import { loadIdentity, newIdentityFile } from '@saltern/keys';
import { expect, onTestFinished, test, vi } from 'vitest';
import { configForTrees } from './caller/trees.ts';
import { sshArguments } from './client/arguments.ts';
import { askpassProgram, defaultKey } from './client/own-files.ts';
import { joinMaster } from './enroll/join.ts';

const NOBODY = 65_534;

function scratch(more = '') {
  const root = mkdtempSync(join(tmpdir(), 'ssh-files-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  chmodSync(root, 0o755);
  for (const name of ['master', 'minion']) writeFileSync(join(root, name), `root_dir: ${root}\npki_dir: /pki\n${more}`);
  mkdirSync(join(root, 'pki'));
  const config = loadMasterConfig({ configDir: root });
  return { root, config, settings: config.settings };
}

test("a host's password is given neither to a jump host nor for a host key", () => {
  const { settings } = scratch();
  const env = { PATH: process.env.PATH, SALTERN_SSH_PASSWORD: 'secret' };
  const ask = (prompt, args) =>
    spawnSync('sh', ['-c', '"$0" "$1"; :', askpassProgram(settings), prompt, ...args], { env }).stdout.toString();
  const ours = sshArguments({ id: 'web', host: 'web', timeout: 1, passwd: 'secret' }, settings);
  expect(ask("root@web's password: ", ours)).toBe('secret\n');
  expect(ask('Are you sure you want to continue connecting (yes/no/[fingerprint])? ', ours)).toBe('');
  expect(ask("root@gate's password: ", ['-W', '[web]:22', 'gate'])).toBe('');
});

test("code in the master's cache is not loaded through extension_modules", () => {
  const kept = (folder) => configForTrees(scratch(`extension_modules: ${folder}`).config).settings.extension_modules;
  expect(kept('/var/cache/salt/master/extmods')).toBeUndefined();
  expect(kept('/srv/modules')).toMatch(/\/srv\/modules$/);
});

test("root follows no link of the master's user to make its key", { tags: 'root' }, () => {
  const { root, settings } = scratch();
  mkdirSync(join(root, 'roots'));
  symlinkSync(join(root, 'roots'), join(root, 'pki/ssh'));
  chownSync(join(root, 'pki'), NOBODY, NOBODY);
  expect([defaultKey(settings, silentLog), readdirSync(join(root, 'roots'))]).toEqual([undefined, []]);
  rmSync(join(root, 'pki/ssh'));
  defaultKey(settings, silentLog);
  expect(readdirSync(join(root, 'pki/ssh'))).toEqual(['salt-ssh.rsa', 'salt-ssh.rsa.pub']);
});

test('enrolling gives the pre-seeded key, which the daemon will sign in with', async () => {
  const { root } = scratch();
  vi.stubEnv('SALT_CONFIG_DIR', root);
  onTestFinished(() => void vi.unstubAllEnvs());
  loadIdentity(join(root, 'pki'));
  const seed = newIdentityFile();
  writeFileSync(join(root, 'pki/minion.pem'), seed.text);
  const settings = { id: 'web', master: ['127.0.0.1'], bus_port: 4507, master_finger: 'aa' };
  expect((await joinMaster({ settings, onlyLooks: true })).publicKey).toBe(seed.publicKey);
});
