import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { checkSetup } from './check.ts';
import { reportAsText } from './report.ts';

const ROOTS = 'file_roots: {base: [ROOT/salt]}\npillar_roots: {base: [ROOT/pillar]}\n';

/** Each finding as `severity kind file:line subject`. */
async function found(files: Record<string, string>, master = ''): Promise<string[]> {
  const root = scratchFolder({ 'etc/master': ROOTS + master, 'salt/.keep': '', 'pillar/.keep': '', ...files });
  return (await checkSetup({ configDir: join(root, 'etc') })).map(({ severity, kind, file, line, subject }) =>
    `${severity} ${kind} ${file.replace(`${root}/`, '')}:${line} ${subject ?? ''}`.trim(),
  );
}

test('only a config can tell that a node group is not defined', async () => {
  const files = { 'salt/top.sls': "base: {'N@web': [a]}", 'salt/a.sls': 'a: test.nop' };
  expect(await found(files)).toEqual(['warning syntax salt/top.sls:1']);
  expect(await checkSetup({ fileRoots: [join(scratchFolder(files), 'salt')] })).toMatchObject([
    { severity: 'undecided' },
  ]);
});

const lines = (...text: string[]): string => `${text.join('\n')}\n`;

test.each<[string, string, string[]]>([
  [
    'protections that a run would refuse, and a requisite that it would pass over',
    lines(
      'a:',
      '  cmd.run:',
      '    - onlyfi: test -e /a',
      '    - runas:',
      '    - colour: red',
      'b:',
      '  cmd.run:',
      '    - runas: {{ pillar.user }}',
      '  require:',
      '    - cmd: a',
    ),
    ['error argument :3 cmd.run', 'error argument :4 cmd.run', 'warning argument :5 cmd.run', 'warning syntax :9'],
  ],
  [
    "a file's unknown arguments, unless a template may read them",
    lines(
      '{{ path }}:',
      '  file.managed:',
      '    - mdoe: 644',
      'b:',
      '  file.managed: [template: jinja, contents: x, port: 80]',
      'extend:',
      '  b:',
      '    file.managed: [host: a]',
    ),
    ['error argument :3 file.managed'],
  ],
  [
    'states in every branch, in each way of writing them',
    lines(
      'a:',
      '{% if grains.a %}',
      '  pkg.installed: []',
      '{% elif grains.b %}',
      '  {% if grains.c %}rvm.installed{% else %}reg.present{% endif %}: []',
      '{% else %}',
      '  chocolatey:',
      '    - installed',
      '{% endif %}',
      'b: file.manged',
    ),
    [
      'error state :5 rvm.installed',
      'error state :5 reg.present',
      'error state :8 chocolatey.installed',
      'error state :10 file.manged',
    ],
  ],
  [
    'functions in Jinja, and only warns of one that is asked about first',
    lines(
      "{% set a = salt['pillar.get']('a') %}",
      '{% macro never() %}{{ [1,',
      '  salt.consul.read_secret("x")] }}{% endmacro %}',
      "{% if 'mssql.query' in salt %}{% do salt['mssql.query']() %}{% endif %}",
      "{# salt['in.comment']() #}",
      "{% do salt['pillar.get']('a', defualt=1) %}",
      '{% if a %}{% do a | no_filter %}{% endif %}',
    ),
    [
      'error function :3 consul.read_secret',
      'warning function :4 mssql.query',
      'error argument :6 pillar.get',
      'error filter :7 no_filter',
    ],
  ],
  [
    'functions that states name',
    lines(
      'a:',
      '  module.run:',
      '    - mssql.query: [x]',
      '    - unless:',
      '      - fun: lxc.list',
      'b: {cmd.run: [{name: "__slot__:salt:etcd.get(x)"}]}',
      'cloud.profile: {salt.runner: []}',
    ),
    [
      'error function :3 mssql.query',
      'error function :4 lxc.list',
      'error function :6 etcd.get',
      'error function :7 cloud.profile',
    ],
  ],
  [
    'arguments',
    lines(
      'a:',
      '  file.directory:',
      '    - make_dirs: true',
      '    - makedirs: maybe',
      '    - mode: {{ m }}',
      '    - names: [x]',
    ),
    ['warning argument :3 file.directory', 'error argument :4 file.directory'],
  ],
  [
    'includes and imports, also by computed names',
    lines(
      "{% set top = tpldir.split('/')[0] %}{% from top ~ '/no.jinja' import a %}",
      'include:',
      '  - .other',
      "  - {{ top ~ '.gone' }}",
      '  - {{ a }}',
    ),
    ['error include :1 web/no.jinja', 'error include :4 web.gone'],
  ],
  [
    'sources, of which one in a list is enough',
    lines(
      'a: {file.managed: [source: "salt://{{ tpldir }}/gone"]}',
      'b: {file.managed: [source: [salt://gone, salt://web/other.sls]]}',
      'c: {file.recurse: [source: salt://web]}',
      'd: {file.managed: [source: "salt://{{ x }}", template: wempy]}',
    ),
    ['error source :1 salt://web/gone', 'error renderer :4 wempy'],
  ],
  [
    'requisites that no SLS can meet',
    lines(
      'user-{{ x }}: user.present',
      'a:',
      '  test.nop:',
      '    - require:',
      '      - user: user-ann',
      '      - pkg: ngin*',
      '      - service: nginx',
      '      - sls: web.gone',
      'extend: {gone: {pkg: []}}',
    ),
    ['error requisite :7 service: nginx', 'error include :8 web.gone', 'error requisite :9 gone'],
  ],
  [
    'requisites within Jinja that name nothing',
    lines(
      '{% for user in users %}',
      'home-{{ user }}:',
      '  file.directory:',
      '    {% if user.needs %}',
      '    - require:',
      '      - pkg: ngnix',
      '      - file: home-{{ user }}',
      '    {% endif %}',
      '    - watch:',
      '    - onchanges: nginx',
      '    - prereq: {{ user.before }}',
      '    - watch_in:',
      '      {% if user.serves %}',
      '      - pkg: nginx',
      '      {% endif %}',
      '{% endfor %}',
    ),
    ['error requisite :6 pkg: ngnix', 'error syntax :9', 'error syntax :10'],
  ],
  [
    'a requisite that names nothing, beside a computed argument',
    lines('a:', '  file.managed:', '    {{ more }}', 'b:', '  test.nop:', '    - require:', '      - pkg: ngnix'),
    ['error requisite :7 pkg: ngnix'],
  ],
  [
    "Salt's grains that are lacking",
    lines(
      "{% do grains['zmqversion'] %}",
      "{% do grains.get('zpool', {}) %}",
      "{% do salt['grains.get']('meta-data:ami-id') %}",
      '{% do [grains.systemd.version, grains.systemd.features, grains.roles] %}',
    ),
    [
      'error grain :1 zmqversion',
      'error grain :2 zpool',
      'error grain :3 meta-data',
      'error grain :4 systemd:features',
    ],
  ],
  [
    'what an archive would be refused for',
    lines(
      'a: {archive.extracted: [source: "https://{{ x }}/a.tgz", options: --strip-components={{ n }} --selinux]}',
      'b: {archive.extracted: [source: "{{ x }}", options: -j]}',
      'c: {archive.extracted: [source: /c.zip, options: --strip 1]}',
      'd: {archive.extracted: [source: /d.rar]}',
      'e: {archive.extracted: [source: /e.tar, options: "{{ x }} --{{ y }}"]}',
    ),
    [1, 3, 4].map((line) => `error argument :${line} archive.extracted`),
  ],
  ['a renderer', '#!wempy|yaml\n', ['error renderer :1 wempy']],
  ['Mako, which is not YAML', '#!mako|yaml\n% if True:\na: test.nop\n% endif\n', []],
  ['broken Jinja', '\n{% if %}\n', ['error syntax :2']],
  ['broken YAML', 'a: test.nop\na: test.nop\n', ['error syntax :2']],
  [
    'broken YAML beside Jinja',
    '{% if x %}\nb: test.nop\n{% endif %}\na:\n  test.nop:\n    - a: 1\n   - b: 2\n',
    ['error syntax :7'],
  ],
  ['a colon too many', 'a: test.nop\nb:\n  pkg.installed:\n', ['error syntax :3']],
  ['a file as Windows saves it', '\ufeffa:\r\n  rvm.installed: []\r\n', ['error state :2 rvm.installed']],
  [
    'what a macro writes',
    lines(
      '{% macro db(fun) %}',
      'db:',
      '  mssql_database.{{ fun }}: []',
      '{% endmacro %}',
      "{{ db('present') }}",
      'a: service.{{ x }}',
    ),
    ['error state :3 mssql_database.present', 'undecided state :6 service.*'],
  ],
  [
    'nothing where branches belong together, or a value is set in one',
    lines(
      "{% set sls = 'gone' %}{% if x %}{% set sls = 'web.other' %}{% endif %}",
      'include: [{{ sls }}]',
      'a:',
      '  file.{% if x %}absent{% endif %}{% if not x %}touch{% endif %}: []',
      'b:',
      '  file.managed:',
      '    {{- more() }}',
      '{% if false %}c: rvm.installed{% endif %}',
    ),
    [],
  ],
])('finds %s', async (_name, sls, expected) => {
  const findings = await found({ 'salt/web/init.sls': sls, 'salt/web/other.sls': 'nginx: pkg.installed' });
  expect(findings.map((finding) => finding.replace('salt/web/init.sls', ''))).toEqual(expected);
});

test('reads the config', async () => {
  const master = lines(
    'zmq_backlog: 5',
    'ext_pillar: [{consul: x}]',
    'schedule:',
    '  a: {function: no.runner, hours: 1}',
    'reactor: [{tag: [salt://react.sls, /no/such.sls]}]',
  );
  const files = {
    'etc/minion.d/a.conf': 'beacons:\n  adb: []\nmine_functions:\n  no.such: []',
    'salt/react.sls': 'a:\n  local.no.such: []\nb:\n  runner.manage.up: []',
  };
  expect(await found(files, master)).toEqual([
    'warning setting etc/master:3 zmq_backlog',
    'error setting etc/master:4 consul',
    'error function etc/master:6 no.runner',
    'error source etc/master:7 /no/such.sls',
    'error setting etc/minion.d/a.conf:2 adb',
    'error function etc/minion.d/a.conf:4 no.such',
    'error function salt/react.sls:2 no.such',
  ]);
});

test('finds returners and engines that are not there', { tags: 'python3' }, async () => {
  const files = { 'etc/minion': 'return: syslog,redis', 'salt/_engines/bell.py': '' };
  expect(await found(files, 'event_return: mysql\nengines: [slack, {door: {engine_module: bell}}]')).toEqual([
    'error setting etc/master:3 mysql',
    'error setting etc/master:4 slack',
    'error setting etc/minion:1 redis',
  ]);
});

test('finds a secret that is granted by grain, and no other', async () => {
  const files = {
    'pillar/top.sls': lines(
      'base:',
      "  'role:db': [match: grain, db, plain]",
      "  'db* and G@role:db': [db]",
      "  '*': [all, gone]",
    ),
    'pillar/db.sls': 'include: [keys]',
    'pillar/keys.sls': 'db: {password: hunter2}',
    'pillar/plain.sls': 'password_file: /etc/x',
    'pillar/all.sls': lines(
      "{% if grains.role == 'db' %}",
      'token: x',
      "{% elif grains['id'] == 'a' %}",
      'secret: x',
      '{% endif %}',
    ),
  };
  expect(await found(files)).toEqual([
    'warning secret pillar/all.sls:2 token',
    'warning secret pillar/top.sls:2 db:password',
    'error include pillar/top.sls:4 gone',
  ]);
});

test('knows the modules of the tree, and what their Python lacks', { tags: 'python3' }, async () => {
  const python = lines(
    '"""import salt.in_a_string"""',
    'import os, salt.utils.path, salt.utils.napalm',
    'from salt.exceptions import CommandExecutionError, NoSuchError',
    'try:',
    '    import salt.utils.vmware',
    'except ImportError: pass',
    'def version():',
    '    return salt.utils.path.which("x"), __salt__["lxc.list"](), __salt__["cmd.run"]("x")',
  );
  const files = {
    'salt/_modules/app.py': python,
    'salt/_returners/db.py': '',
    'salt/a.sls': "{% do salt['app.version']() %}\n{% do salt['app.lacking']() %}",
  };
  expect(await found(files)).toEqual([
    'error python salt/_modules/app.py:2 salt.utils.napalm',
    'error python salt/_modules/app.py:3 salt.exceptions.NoSuchError',
    'warning python salt/_modules/app.py:5 salt.utils.vmware',
    'error function salt/_modules/app.py:8 lxc.list',
    'error function salt/a.sls:2 app.lacking',
  ]);
});

test("accepts Nunjucks and the tree's own extensions, and finds a fault of syntax", async () => {
  const files = {
    'salt/a.sls': '#!nunjucks|yaml\n{% if 1 === 1 %}a: test.nop{% endif %}',
    'salt/b.sls': '#!nunjucks|yaml\n\n{% if %}',
    'salt/c.sls': '/c:\n  file.managed: [source: salt://c.njk, template: nunjucks]',
    'salt/c.njk': '{{ r/a/.test("a") }}',
    'salt/d.sls': '#!lines\n: [',
    ...Object.fromEntries(
      ['renderers/lines', 'pillar/racks', 'tops/racks', 'runners/stock'].map((name) => [`salt/_${name}.ts`, 'count']),
    ),
  };
  const master = 'ext_pillar: [racks: a]\nmaster_tops: {racks: {}}\nschedule: {a: {function: stock.count, hours: 1}}';
  expect(await found(files, master)).toEqual(['error syntax salt/b.sls:3']);
});

test('finds a runner that pillar calls in vain, also for want of a master', { tags: 'python3' }, async () => {
  const calls = ['net.peers', 'net.gone', 'cloud.query', 'mine.get'].map(
    (name) => `{% do salt['saltutil.runner']('${name}') %}`,
  );
  const files = {
    'salt/_runners/net.py': "def peers():\n    return __salt__['salt.cmd']('no.such'), __salt__['manage.up']()",
    'pillar/a.sls': lines(...calls),
  };
  const always = ['pillar/a.sls:2 net.gone', 'pillar/a.sls:3 cloud.query', 'salt/_runners/net.py:2 no.such'].map(
    (words) => `error function ${words}`,
  );
  expect(await found(files)).toEqual(always);
  expect(await found({ ...files, 'etc/minion': `${ROOTS}file_client: local` })).toEqual(
    always.toSpliced(2, 0, 'error function pillar/a.sls:4 mine.get'),
  );
});

test('reads Python outside the tree, finds Python 2, and knows grains of your own', { tags: 'python3' }, async () => {
  const files = {
    'ext/pillar/racks.py': "import salt.utils.napalm\ndef ext_pillar(*_):\n    return __grains__['fc_wwn']",
    'ext/modules/till.py': "__virtualname__ = 'cash'\ndef total(): pass",
    'salt/_grains/old.py': "def pools():\n    print 'old'",
    'salt/_pillar/disabled.py': "print 'old'",
    'salt/_grains/pools.py': "def pools():\n    return {'zpool': {}}",
    'salt/top.sls': "base:\n  'G@zpool:a or G@iscsi_iqn:b': [a]",
    'salt/a.sls': "{% do salt['cash.total']() %}",
  };
  const master = 'extension_modules: ROOT/ext\next_pillar: [racks: a]\ndisable_pillars: [disabled]';
  expect(await found(files, master)).toEqual([
    'error python ext/pillar/racks.py:1 salt.utils.napalm',
    'error grain ext/pillar/racks.py:3 fc_wwn',
    'error syntax salt/_grains/old.py:2',
    'error grain salt/top.sls:2 iscsi_iqn',
  ]);
});

test('calls nothing missing that may be in git, and leaves data files alone', async () => {
  const files = {
    'salt/top.sls': "base: {'*': [from_git]}",
    'salt/sample.sls': 'php: {packages: [vim]}\nbase: {salt: [salt]}',
  };
  const master = 'fileserver_backend: [roots, gitfs]\ngitfs_remotes: [file://ROOT/none.git]';
  expect(await found(files, master)).toEqual([
    'undecided setting etc/master:4 gitfs_remotes',
    'undecided include salt/top.sls:1 from_git',
  ]);
});

test('finds a link that leaves the roots, and an SLS that is no mapping', async () => {
  const root = scratchFolder({
    'salt/top.sls': "base: {'*': [a]}",
    'salt/a.sls': '- a',
    'salt/data.sls': '- a',
    outside: '',
  });
  symlinkSync(join(root, 'outside'), join(root, 'salt/link'));
  expect(await checkSetup({ fileRoots: [join(root, 'salt')] })).toMatchObject([
    { severity: 'error', file: join(root, 'salt/a.sls') },
    { severity: 'warning', file: join(root, 'salt/link') },
  ]);
});

test('runs nothing and writes nothing', async () => {
  const root = scratchFolder({
    'etc/master': `root_dir: ROOT\n${ROOTS}ext_pillar: [{cmd_yaml: touch ROOT/ran}]`,
    'salt/a.sls': "{% do salt['cmd.run']('touch ROOT/ran') %}",
    'salt/b.sls': "#!py\nopen('ROOT/ran', 'w')",
    'salt/_modules/c.js': "require('node:fs').writeFileSync('ROOT/ran', '')",
    'pillar/top.sls': "{% do salt['c.run']() %}",
  });
  const before = readdirSync(root, { recursive: true });
  await checkSetup({ configDir: join(root, 'etc') });
  expect(existsSync(join(root, 'ran'))).toBe(false);
  expect(readdirSync(root, { recursive: true })).toEqual(before);
});

test('has nothing to say of the examples', async () => {
  const at = (folder: string): string => resolve(import.meta.dirname, '../../../../examples', folder);
  const saltclass = { path: at('saltclass') };
  const master = JSON.stringify({ ext_pillar: [{ saltclass: [saltclass] }], master_tops: { saltclass } });
  const findings = await checkSetup({
    configDir: scratchFolder({ master }),
    fileRoots: [at('salt')],
    pillarRoots: [at('pillar')],
  });
  expect(reportAsText(findings, true)).toBe('Nothing found.\nVerdict: runs.\n');
});

test('finds a lacking state however the branches around it are nested', async () => {
  const { tree } = fc.letrec<{ tree: string }>((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('STATE', 'a: test.nop\n'),
      fc.tuple(tie('tree'), tie('tree')).map(([yes, no]) => `{% if x %}\n${yes}{% else %}\n${no}{% endif %}\n`),
      fc.tuple(tie('tree'), tie('tree')).map(([body, after]) => `{% for x in y %}\n${body}{% endfor %}\n${after}`),
    ),
  }));
  const property = fc.asyncProperty(tree, async (shape) => {
    const sls = shape.replaceAll('STATE', 'a: rvm.installed\n');
    const wanted = sls
      .split('\n')
      .flatMap((line, index) => (line.includes('rvm') ? `error state salt/a.sls:${index + 1} rvm.installed` : []));
    expect(await found({ 'salt/a.sls': sls })).toEqual(wanted);
  });
  await fc.assert(property, { seed: 9, numRuns: 25 });
});
