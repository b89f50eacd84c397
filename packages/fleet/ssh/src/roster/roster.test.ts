import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadMasterConfig, loggerOf } from '@saltern/config';
import { describeError } from '@saltern/values';
import { expect, onTestFinished, test } from 'vitest';
import { sshArguments } from '../client/arguments.ts';
import { Roster } from './roster.ts';

async function rosterOf(files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'roster-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text.replaceAll('FOLDER', folder));
  }
  const warnings: string[] = [];
  const config = loadMasterConfig({ configDir: folder });
  const roster = await Roster.read(
    config,
    loggerOf((_severity, line) => warnings.push(line)),
  );
  const select = (target: string | string[] = '*', targetType = 'glob') => roster.select({ target, targetType });
  return { roster, select, warnings, settings: config.settings };
}

test('an entry wins over roster_defaults, and those over the settings', async () => {
  const { select } = await rosterOf({
    master: 'ssh_user: kim\nssh_port: 2200\nssh_sudo: True\nroster_defaults: {port: 2201, sudo: False}',
    roster: "\ufeffa: {port: '2202', passwd: 1234}\r\n\r\nb: '[::1]'\r\n7: {user: ann}\r\n",
  });
  expect(select()).toMatchObject([
    { id: 'a', host: 'a', user: 'kim', port: 2202, sudo: false, passwd: '1234' },
    { id: 'b', host: '::1', port: 2201 },
    { id: '7', host: '7', user: 'ann' },
  ]);
});

test('a roster is rendered, and its sdb addresses are looked up', async () => {
  const { select } = await rosterOf({
    master: 'vault: {driver: yaml, files: [FOLDER/secrets]}',
    secrets: 'login: hunter2',
    roster: '{% for n in range(2) %}\nweb{{ n }}: {passwd: sdb://vault/login}\n{% endfor %}',
  });
  expect(select('web1')).toMatchObject([{ id: 'web1', passwd: 'hunter2' }]);
});

test('targets are matched by id alone', async () => {
  const { select } = await rosterOf({
    master: "ssh_list_nodegroups: {listed: [a1, b1], joined: 'a2,b1'}",
    roster: 'a1: h\na2: h\nb1: h',
  });
  const ids = (target: string | string[], type: string) => select(target, type).map(({ id }) => id);
  expect(ids('a\\d', 'pcre')).toEqual(['a1', 'a2']);
  expect(ids(['b1', 'c'], 'list')).toEqual(['b1']);
  expect(ids('listed', 'nodegroup')).toEqual(['a1', 'b1']);
  expect(ids('joined', 'nodegroup')).toEqual(['a2', 'b1']);
  expect(() => ids('other', 'nodegroup')).toThrow("has no group 'other'");
  expect(() => ids('not G@os:Debian', 'compound')).toThrow('only by their ids');
});

test.each([
  ['a:\n  host: -oProxyCommand=x', "roster:2: The 'host' of a must be a host's name or address"],
  ['a;id: {}', "roster:1: The 'host' of a;id must be a host's name or address"],
  ['a:\n  user: $(id)', "roster:2: The 'user' of a must be a user's name"],
  ['a:\n  sudo_user: -s', "roster:2: The 'sudo_user' of a must be a user's name"],
  ['a:\n  passwd: no', "roster:2: The 'passwd' of a must be text"],
  ['a:\n  passwd: "x\\nid"', "roster:2: The 'passwd' of a must be one line"],
  ['a:\n  cmd_umask: 9', "roster:2: The 'cmd_umask' of a must be a mask"],
  ['a:\n  winrm: True', "roster:2: The 'winrm' of a is not supported"],
  ['a: [b]', "roster:1: a must be an address, or a mapping with a 'host'"],
  ['- a', 'roster:1: A roster must be a mapping'],
])('%j is refused', async (roster, message) => {
  expect(
    await rosterOf({ roster })
      .then(({ select }) => select())
      .catch(describeError),
  ).toContain(message);
});

test('USER@ID is the host of the roster, with another user', async () => {
  const { roster, warnings } = await rosterOf({ roster: 'a: {host: h, port: 1, user: ann}\nb: i\nkim@b: j' });
  const typed = async (target: string | string[], targetType: string) =>
    (await roster.selectTyped({ target, targetType })).map(({ id, user, host, port }) => [id, user, host, port]);
  expect(await typed('kim@a', 'glob')).toEqual([['a', 'kim', 'h', 1]]);
  expect(await typed(['kim@a', 'kim@b'], 'list')).toEqual([
    ['kim@b', 'root', 'j', undefined],
    ['a', 'kim', 'h', 1],
  ]);
  expect(warnings).toEqual([]);
});

test.each([
  ['roster', 'a:\n  passwd: hunter2: x'],
  ['roster', 'a:\n  priv_passwd: *hunter2'],
  ['roster', 'a:\n  {passwd: !hunter2 }'],
  ['roster', 'a:\n  port: {{ none.such }}\n  passwd: hunter2'],
  ['master', 'a: 1\nssh_passwd: @hunter2'],
  ['master', 'a: 1\nauth.ldap.bindpw: *hunter2'],
  ['master', 'a: 1\nurl: postgres://kim:hunter2@db: x'],
])('an error in the %s %j shows its line, but no password', async (file, text) => {
  const shown = await rosterOf({ [file]: text }).catch(describeError);
  expect(shown).toContain(`${file}:2: `);
  expect(shown).toContain('<hidden>');
  expect(shown).not.toContain('hunter');
});

test('an error in an sdb file names its line, and does not show it', async () => {
  const shown = await rosterOf({
    master: 'vault: {driver: yaml, files: [FOLDER/secrets]}',
    secrets: 'a: 1\nlogin: *hunter2',
    roster: 'web: {passwd: sdb://vault/login}',
  }).catch(describeError);
  expect(shown).toContain('secrets:2: ');
  expect(shown).not.toContain('hunter');
});

test('a sudo_user without sudo is warned of, unless its entry turns sudo off', async () => {
  const { select, warnings } = await rosterOf({ master: 'ssh_sudo_user: app', roster: 'a: {sudo: False}\nb: h' });
  select('a');
  expect(warnings).toEqual([]);
  select('b');
  expect(warnings).toEqual([expect.stringContaining("'sudo_user' has no effect")]);
});

test('an unknown key is warned of once', async () => {
  const { select, warnings } = await rosterOf({ roster: 'a: {prot: 1}\nb: {prot: 2}' });
  select();
  expect(warnings).toEqual([expect.stringContaining("roster key 'prot'")]);
});

test("ssh's config gives its names, and keeps its users and ports", async () => {
  const { select } = await rosterOf({
    master: 'roster: sshconfig\nssh_config_file: FOLDER/config\nssh_port: 2200',
    config: 'Include FOLDER/more/*\r\nhost=a "b" # both\r\n  port 1\r\nHost * !a\r\n  User kim\r\n',
    'more/one': 'Host c d?',
  });
  expect(select().map(({ id, user, port }) => [id, user, port])).toEqual([
    ['c', undefined, 2200],
    ['a', 'root', undefined],
    ['b', undefined, undefined],
  ]);
});

test("no password is among ssh's arguments, and a roster's options come before the config's and -i", async () => {
  const { select, settings } = await rosterOf({
    master: 'ignore_host_keys: True\nssh_options: ProxyUseFdpass=no',
    roster: `a: {passwd: hunter2, priv_passwd: hunter3, ssh_options: [StrictHostKeyChecking=yes, 'ProxyCommand="nc %h 1"']}`,
  });
  const words = select().flatMap((host) => sshArguments(host, settings));
  expect(words.join()).not.toContain('hunter');
  expect(words.filter((word) => /^(Strict|Proxy)/.test(word))).toEqual([
    'StrictHostKeyChecking=yes',
    'ProxyCommand=nc %h 1',
    'ProxyUseFdpass=no',
    'StrictHostKeyChecking=accept-new',
  ]);
});
