import { hostname } from 'node:os';
import { join } from 'node:path';
import { describeError, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { loadMasterConfig, loadMinionConfig, restoreMinionConfig } from './index.ts';

test('minion.d replaces whole keys of the main file, and include those of both', async () => {
  const configDir = scratchFolder({
    minion: 'id: 007\ninclude: [more/*.yml, absent.conf]\napp: {a: 1}\nlast: main\n',
    'minion.d/b.conf': 'app: {c: 3}\nlast: b\n',
    'minion.d/a.conf': 'app: {b: 2}\n',
    'minion.d/.hidden.conf': 'hidden: true\n',
    'more/x.yml': 'last: included\ninclude: ../minion\n',
  });
  const { opts, warnings } = await loadMinionConfig({ configDir });
  expect(toPlain(opts)).toMatchObject({ last: 'included' });
  expect(toPlain(opts).app).toEqual({ b: 2, c: 3 });
  expect(opts.has('hidden')).toBe(false);
  expect(warnings).toEqual([`${join(configDir, 'minion')}: 'include' matches no file: absent.conf`]);
});

// The results are those of Salt 3006.0.
test.each([
  ['mappings at every depth', '{m: {a: 1, d: {x: 1}}}', '{m: {a: 2, d: {y: 1}}}', { m: { a: 2, d: { x: 1, y: 1 } } }],
  ['lists, without what the first has', '{l: [a, b]}', '{l: [b, c, c]}', { l: ['a', 'b', 'c', 'c'] }],
  ['an empty list', '{l: [1]}', '{l: []}', { l: [1] }],
  ['no value, which replaces', '{m: {a: 1}}', '{m: }', { m: null }],
  [
    'a schedule by whole jobs',
    '{schedule: {i: {function: a}, j: {function: b, args: [1]}}}',
    '{schedule: {j: {function: c}}}',
    { schedule: { i: { function: 'a' }, j: { function: 'c' } } },
  ],
  ["a file's own include first", '{m: {a: 1}}', '{m: {b: 1}, include: ../more}', { m: { a: 1, more: 1 } }],
])('files that are included together merge %s', async (_rule, first, second, expected) => {
  for (const [folder, minion] of [
    ['minion.d', 'id: a'],
    ['other', 'id: a\ninclude: [other/a.conf, other/b.conf]'],
  ]) {
    const files = { minion, more: 'm: {more: 1}', [`${folder}/a.conf`]: first, [`${folder}/b.conf`]: second };
    const opts = toPlain((await loadMinionConfig({ configDir: scratchFolder(files) })).opts);
    for (const [key, value] of Object.entries(expected)) expect(opts[key]).toEqual(value);
  }
});

test('a second file in master.d drops no root, and lifts no ban', () => {
  const configDir = scratchFolder({
    'master.d/a.conf': 'file_roots: {base: [/srv/a]}\npublisher_acl_blacklist: {users: [kim]}',
    'master.d/b.conf': 'file_roots: {base: [/srv/b]}\npublisher_acl_blacklist: {modules: [cmd.run]}',
  });
  const { settings, opts } = loadMasterConfig({ configDir });
  expect(settings.file_roots.get('base')).toEqual(['/srv/a', '/srv/b']);
  expect(toPlain(opts).publisher_acl_blacklist).toEqual({ users: ['kim'], modules: ['cmd.run'] });
});

test('a file with a byte order mark, CRLF, blank values and capitals reads as a clean one', () => {
  const configDir = scratchFolder({
    master: '\ufeff\r\nlog_level: DEBUG\r\n\r\nauto_accept: YES\r\nfile_roots:\r\ntimeout: 2.0\r\n',
  });
  const { settings, warnings } = loadMasterConfig({ configDir });
  expect(settings).toMatchObject({
    log_level: 'debug',
    auto_accept: true,
    timeout: 2,
    file_roots: new Map([['base', ['/srv/salt']]]),
  });
  expect(warnings).toEqual([]);
});

test('root_dir moves what the daemon writes, once, and not the trees', async () => {
  const configDir = scratchFolder({
    minion: 'root_dir: /opt/s\ncachedir: /opt/s/cache\npki_dir: /keys\n',
    minion_id: '\ufeffweb1\r\n',
  });
  const config = await loadMinionConfig({ configDir });
  const expected = {
    id: 'web1',
    cachedir: '/opt/s/cache',
    pki_dir: '/opt/s/keys',
    data_dir: '/opt/s/var/lib/saltern/minion',
  };
  expect(config.settings).toMatchObject({ ...expected, pillar_roots: new Map([['base', ['/srv/pillar']]]) });
  expect(restoreMinionConfig(config.given).opts).toEqual(config.opts);
});

test('a wrong value is named with the file and line that set it last', () => {
  const configDir = scratchFolder({
    master: 'auto_accept: true\n',
    'master.d/z.conf': '\n# why\nauto_accept: sometimes\n',
  });
  const message = (() => {
    try {
      return loadMasterConfig({ configDir });
    } catch (error) {
      return describeError(error);
    }
  })();
  expect(message).toBe(`${join(configDir, 'master.d/z.conf')}:3: The setting 'auto_accept' must be True or False`);
});

test("templates find Salt's hash_type and transport in opts, where the config's own value wins", async () => {
  const { opts } = await loadMinionConfig({ configDir: scratchFolder({ minion: 'id: a\nuser: salt' }) });
  expect(toPlain(opts)).toMatchObject({ hash_type: 'sha256', transport: 'zeromq', user: 'salt' });
});

const loaded = (role, text) => {
  const source = { configDir: scratchFolder({ [role]: `id: a\n${text}` }) };
  return (async () => (role === 'master' ? loadMasterConfig(source) : loadMinionConfig(source)))();
};

test.each([
  ['sharedsecret: no', 'must be text'],
  ["auto_accept: 'False'", 'must be True or False'],
  ['worker_threads: 0', 'must be at least 1'],
  ['max_minions: 1.5', 'must be a whole number'],
  ['timeout: .inf', 'must be a number of seconds'],
  ['ret_port: http', 'must be a port number'],
  ['log_level: loud', 'must be one of '],
  ['file_roots: [/srv]', 'must map each environment to a list of folders'],
  ['file_roots: {base: [{a: b}]}', 'must be text'],
  ['publisher_acl_blacklist: {user: [kim]}', "takes only 'users' and 'modules'"],
  ['token_expire_user_override: always', 'must be True, False, or users'],
  ["mine_get: {'(': [a]}", 'must hold regular expressions'],
  ['minion_data_cache: False', 'cannot be False'],
  ['reactor: [a]', 'must be a list of tags'],
  ['reactor: [{a: [b.sls]}]', "needs absolute paths or salt:// addresses as the files of 'a'"],
  ['ext_pillar: {git: []}', 'must be a list of sources'],
])('%j is refused with its line and the cause', async (text, cause) => {
  const expected = `master:2: The setting '${text.split(':')[0]}' ${cause}`;
  expect(await loaded('master', text).catch(describeError)).toContain(expected);
});

test('settings take the short forms that Salt takes', async () => {
  const text = 'id: 7\nmaster: a\nfile_roots: {base: /a, dev: }\nbeacons: []\nstartup_states: ""\nbus_port: "4600"';
  expect((await loaded('minion', text)).settings).toMatchObject({
    id: '7',
    master: ['a'],
    file_roots: new Map(Object.entries({ base: ['/a'], dev: [] })),
    beacons: new Map(),
    startup_states: undefined,
    bus_port: 4600,
  });
});

test.each([
  ['master', 'eauth_acl_module: django'],
  ['master', 'disable_wheels: [key]'],
  ['minion', 'disable_utils: [vault]'],
  ['master', 'key_pass: sdb://vault/master'],
  ['master', 'require_minion_sign_messages: True\nsalt_gateway: True'],
  ['minion', 'sudo_user: deploy'],
  ['minion', 'verify_master_pubkey_sign: True'],
  ['minion', 'environment: dev'],
  ['minion', 'pub_ret: False'],
  ['minion', 'source_interface_name: eth1'],
])('a %s does not start with %s', async (role, text) => {
  const message = await loaded(role, text).catch(describeError);
  expect(message).toContain(`${role}:2: Saltern cannot obey the setting '${text.split(':')[0]}'`);
});

test.each([
  ['master', 'require_minion_sign_messages: True'],
  ['master', 'disable_wheels: []'],
  ['master', 'sudo_user: deploy'],
  ['minion', 'sudo_user: root'],
  ['minion', 'verify_master_pubkey_sign: True\nmaster_finger: ab'],
  ['minion', 'module_executors: [direct_call]'],
  ['minion', 'fips_mode: False'],
])('a %s only warns of %s, which asks for nothing more', async (role, text) => {
  expect((await loaded(role, text)).warnings.join()).toContain(`does not act on the setting '${text.split(':')[0]}'`);
});

test("a user's key with the name of one of our own settings is the user's", async () => {
  const { settings, opts, warnings } = await loaded('master', 'store: {driver: env}\nlog_format: combined');
  expect(settings).toMatchObject({ store: undefined, log_format: 'text' });
  expect(toPlain(opts)).toMatchObject({ store: { driver: 'env' }, log_format: 'combined' });
  expect(warnings.join()).toContain(":3: The value of 'log_format' does not fit");
  expect(opts.has('data_dir')).toBe(false);
});

test("under 'saltern', our own settings stand apart from a user's", async () => {
  const config = await loaded('minion', 'data_dir: /srv/data\nsaltern: {data_dir: /var/own}');
  expect([config.settings.data_dir, config.opts.get('data_dir')]).toEqual(['/var/own', '/srv/data']);
  expect(restoreMinionConfig(config.given).settings.data_dir).toBe('/var/own');
  await expect(loaded('minion', 'saltern: {test: True}')).rejects.toThrow("'test' is none of Saltern's own");
});

test.each([
  ['id: web1\nappend_domain: example.com', 'web1.example.com'],
  ['id: web1.example.com\nappend_domain: example.com', 'web1.example.com'],
  ['minion_id_remove_domain: True\nminion_id_lowercase: True', hostname().split('.')[0].toLowerCase()],
])('%j gives the id %s', async (minion, id) => {
  expect((await loadMinionConfig({ configDir: scratchFolder({ minion }) })).settings.id).toBe(id);
});
