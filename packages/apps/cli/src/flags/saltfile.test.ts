import { chmodSync, chownSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadMasterConfig } from '@saltern/config';
import { expect, onTestFinished, test, vi } from 'vitest';
import { saltCommand } from '../salt/flags.ts';
import { sshCommand } from '../ssh/flags.ts';
import { configSource, parseCommand } from './command.ts';

/** In `~/.salt`, which is looked in as the working directory is. */
function saltfile(text: string): string {
  const home = mkdtempSync(join(tmpdir(), 'saltfile-'));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  vi.stubEnv('HOME', home);
  mkdirSync(join(home, '.salt'));
  writeFileSync(join(home, '.salt/Saltfile'), text);
  return join(home, '.salt/Saltfile');
}

test('its keys are flags or settings, and what is typed wins', () => {
  saltfile(
    '\ufeffsalt-ssh:\r\n  config_dir: /nowhere\r\n  ssh_max_procs: 30\r\n  ssh_wipe: True\r\n  ssh_user: kim\r\n' +
      '  no_host_keys: True\r\n  no_color: True\r\n  list: True\r\n  ssh_options: [A=1, B=2]\r\n  ssh_timeout: 7\r\n  ssh_timout: 1\r\nsalt:\r\n  static: True\r\n',
  );
  const { flags } = parseCommand(sshCommand(), ['--user', 'ann', '-E', 'a', 'test.ping']);
  expect(flags).toMatchObject({
    maxProcs: 30,
    wipe: true,
    user: 'ann',
    noHostKeys: true,
    color: false,
    sshOption: ['A=1', 'B=2'],
  });
  expect(flags).not.toHaveProperty('list');
  expect(flags).not.toHaveProperty('static');
  const { settings, warnings } = loadMasterConfig(configSource(flags));
  expect(settings).toMatchObject({ config_dir: '/nowhere', ssh_timeout: 7 });
  expect(warnings).toEqual([expect.stringContaining("Saltfile: 'ssh_timout' is not a setting")]);
  expect(parseCommand(saltCommand(), []).flags).toMatchObject({ static: true });
});

test('a switch must be a boolean, and a setting that cannot be obeyed is refused', () => {
  saltfile('salt-ssh: {no_host_keys: never}\nsalt: {fips_mode: True}');
  expect(() => parseCommand(sshCommand(), [])).toThrow("'no_host_keys' must be True or False");
  expect(() => loadMasterConfig(configSource(parseCommand(saltCommand(), []).flags))).toThrow('cannot obey');
});

test('a list is given whole to a flag that takes commas', () => {
  saltfile('salt-ssh: {roster: [flat, sshconfig]}');
  expect(parseCommand(sshCommand(), []).flags.roster).toBe('flat,sshconfig');
});

test.each([
  ['salt_ssh: {config_dir: etc}', "'salt_ssh' is not a command"],
  ['Salt-SSH: {config_dir: etc}', "'Salt-SSH' is not a command"],
  ['salt-ssh:\nconfig_dir: etc', "'config_dir' belongs to no command"],
])('%j does not fall back on /etc/salt', (text, message) => {
  saltfile(text);
  expect(() => parseCommand(sshCommand(), [])).toThrow(message);
  expect(parseCommand(saltCommand(), []).flags.configDir).toBeUndefined();
});

test('one that others can change counts only if it is named', () => {
  const file = saltfile('salt: {config_dir: /theirs}');
  chmodSync(file, 0o666);
  expect(() => parseCommand(saltCommand(), [])).toThrow('Another user can change this Saltfile');
  expect(parseCommand(saltCommand(), ['--saltfile', file]).flags.configDir).toBe('/theirs');
  expect(parseCommand(saltCommand(), ['--saltfile', '']).flags.configDir).toBeUndefined();
  expect(parseCommand(sshCommand(), []).flags.configDir).toBeUndefined();
});

test("a group may write to it or its folder only if that is its owner's own", { tags: 'root' }, () => {
  const file = saltfile('salt: {config_dir: /theirs}');
  for (const path of [file, dirname(file)]) {
    chmodSync(path, 0o775);
    chownSync(path, 0, 65_534);
    expect(() => parseCommand(saltCommand(), [])).toThrow('Another user can change this Saltfile');
    chownSync(path, 0, 0);
    expect(parseCommand(saltCommand(), []).flags.configDir).toBe('/theirs');
  }
});
