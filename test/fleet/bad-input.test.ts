import { join } from 'node:path';
import { expect, test } from 'vitest';
import { command, eventually, scratchFleet } from '../support/fleet.ts';
import { scratchFolder } from '../support/scratch.ts';

const STACK_TRACE = /^\s+at .*:\d+:\d+/m;

test.each([
  [
    'salt-master',
    { master: 'interface: 127.0.0.1\nfile_roots: [base\n' },
    /master:\d: .*flow sequence|master:\d: .*expected/s,
  ],
  [
    'salt-master',
    { master: 'interface: 127.0.0.1\n\nbus_port: many\n' },
    /master:3: The setting 'bus_port' must be a port number/,
  ],
  ['salt-master', { 'master.d/a.conf': '# roots\nfile_roots: /srv\n' }, /a\.conf:2: The setting 'file_roots' must map/],
  ['salt-minion', { minion: 'id: a\n\tmaster: b\n' }, /minion:2: /],
  ['salt-minion', { minion: '- id\n' }, /minion:1: A config file must be a mapping/],

  ['salt-minion', { minion: 'id: a b\nroot_dir: ROOT\n' }, /'a b' cannot be a minion's id/],
])('%s refuses %j in one message', async (name, files, message) => {
  const { status, stdout, stderr } = await command(name, ['-c', scratchFolder(files)]).ended;
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr.match(new RegExp(`^${name}: `, 'gm'))).toHaveLength(1);
  expect(stderr).not.toMatch(STACK_TRACE);
});

test('a broken SLS, template, top file or target is named with its line, and the daemons go on', async () => {
  const fleet = await scratchFleet({
    minions: ['web1'],
    files: {
      'salt/yaml.sls': 'a: test.nop\nb:\n\ttest.nop\n',
      'salt/jinja.sls': 'a: test.nop\n{{ nothing }}: test.nop\n',
      'salt/file.sls': 'ROOT/out:\n  file.managed:\n    - source: salt://conf.j2\n    - template: jinja\n',
      'salt/conf.j2': 'one\ntwo\n{% if %}\n',
      'salt/top.sls': "base:\n  '*':\n    - {{ oops }}\n",
      'salt/endless.sls': '{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}',
    },
  });
  for (const [args, message] of [
    [['web1', 'state.apply', 'yaml'], /base:yaml.*line 3/s],
    [['web1', 'state.apply', 'jinja'], /base:jinja.*'nothing' is undefined; line 2/s],
    [['web1', 'state.apply', 'file'], /line 3.*conf\.j2|conf\.j2.*line 3/s],
    [['web1', 'state.apply'], /top\.sls.*'oops' is undefined; line 3/s],
    [['web1', 'state.apply', 'endless'], /base:endless/],
    [['-C', 'G@roles:web and ( db*', 'test.ping'], /\(/],
    [['-E', 'web(', 'test.ping'], /web\(/],
    [['-N', 'nosuch', 'test.ping'], /nosuch/],
    [['-S', '10.0.0.0/99', 'test.ping'], /10\.0\.0\.0\/99/],
    [['web1', 'test.pign'], /Did you mean "test\.ping"\?/],
    [['web1', 'test.echo', 'txet=a'], /txet/],
  ]) {
    const { status, stdout, stderr } = await fleet.salt(...args);
    expect(status, args.join(' ')).toBe(1);
    expect(stdout + stderr).toMatch(message);
    expect(stdout + stderr).not.toMatch(STACK_TRACE);
  }
  expect(await fleet.ask('web1', 'test.ping')).toEqual({ web1: true });
});

test('an option past its limit is named as users write it', async () => {
  const { stderr } = await (await scratchFleet()).salt('*', '-b', '1', '--batch-wait', '15d', 'test.ping');
  expect(stderr).toContain('batch_wait: must be at most 14 days');
});

test('a setting of Salt that is not acted on gets one warning that names it', async () => {
  const root = scratchFolder({ minion: 'id: a\nroot_dir: ROOT\nmine: mine\ntcp_keepalive: true\nfile_rots: {}\n' });
  const { status, stderr } = await command('salt-call', ['-c', root, '--local', '--log-format=json', 'test.ping'])
    .ended;
  expect(status).toBe(0);
  expect(
    stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { level: 'warn', msg: `${join(root, 'minion')}:4: Saltern does not act on the setting 'tcp_keepalive'` },
    { level: 'warn', msg: expect.stringContaining('Did you mean "file_roots"?') },
  ]);
});

test('a second daemon on the same folder or port is refused, and the first goes on', async () => {
  const fleet = await scratchFleet({ minions: ['web1'] });
  expect((await fleet.run('salt-master')).stderr).toMatch(/already running as PID/);
  expect((await command('salt-minion', ['-c', join(fleet.root, 'web1')]).ended).stderr).toMatch(
    /already running as PID/,
  );
  const other = scratchFolder({ master: `root_dir: ROOT\ninterface: 127.0.0.1\nbus_port: ${fleet.port}\n` });
  expect(await command('salt-master', ['-c', other]).ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Cannot listen'),
  });
  expect(await fleet.ask('web1', 'test.ping')).toEqual({ web1: true });
});

test('a grains file that an edit breaks is reported, and the master keeps the last good grains', async () => {
  const fleet = await scratchFleet({ files: { 'web1/grains': 'rack: a\n' }, minions: ['web1'] });
  fleet.write({ 'web1/grains': 'rack: [b\n' });
  await eventually(() => /grains:\d/.test(fleet.daemons.web1.seen.stderr));
  expect(await fleet.ask('-G', 'rack:a', 'grains.setval', 'x', '1')).toEqual({
    web1: expect.stringMatching(/grains:\d/),
  });
  expect(fleet.read('web1/grains')).toBe('rack: [b\n');
  await fleet.daemons.web1.stop();
  fleet.startMinion('web1');
  await fleet.untilUp('web1');
  await fleet.salt('web1', 'cmd.run', `echo 'rack: b' >${fleet.root}/web1/grains`);
  await eventually(async () => (await fleet.salt('-G', 'rack:b', 'test.ping')).status === 0);
});

test('no command runs while a grains file that may limit commands is broken', async () => {
  const fleet = await scratchFleet({ minions: ['web1'] });
  fleet.write({ 'web1/grains': 'cmd_whitelist_glob: [uptime\n' });
  expect(await fleet.ask('web1', 'cmd.run', 'echo ran')).toEqual({ web1: expect.stringMatching(/grains:\d/) });
});
