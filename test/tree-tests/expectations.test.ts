import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../support/scratch.ts';
import { saltern, verdictsIn } from './saltern.ts';

const SECRET = 'hunter2-hunter2';

const TREE = {
  'salt/top.sls': "base:\n  'not stray': [app]\n  'os_family:RedHat': [{match: grain}, extra]\n",
  'salt/app.sls': `
service:
  service.running:
    - require: [pkg: package]
    - listen: [file: /etc/app.json]
package:
  pkg.installed:
    - name: {{ 'httpd' if grains.os_family == 'RedHat' else 'apache2' }}
  user.present:
    - name: app
    - password: {{ pillar.db.password | base64_encode }}
conf:
  file.managed:
    - name: /etc/app.conf
    - source: salt://app.conf
    - template: jinja
    - mode: 640
    - watch_in: [service: service]
/etc/app.json:
  file.managed:
    - contents: {{ {'db': pillar.db, 'cpus': grains.num_cpus} | json | json }}
/opt/tool:
  file.managed:
    - source: https://example.com/tool
user-{{ pillar.db.password }}: test.nop
`,
  'salt/app.conf': 'host {{ grains.fqdn }}\nport {{ pillar.db.port }}\nkey {{ pillar.db.password | base64_encode }}\n',
  'salt/edits.sls': `
/etc/edited: {file.managed: [contents: a]}
later: {file.append: [name: /etc/edited, text: b]}
/etc/fetched: {file.managed: [contents: a]}
again: {file.managed: [name: /etc/fetched, source: 'https://example.com/a']}
/etc/kept: {file.managed: [contents: a]}
mode: {file.managed: [name: /etc/kept, mode: '4755']}
/opt/link: {file.symlink: [target: /etc]}
/etc/gone: file.absent
tools: {pkg.installed: [pkgs: [vim, telnet: '1.0'], require: [later]]}
/etc/db.json: {file.serialize: [serializer: json, dataset: {db: {{ pillar.db | json }}, tls: 1}]}
/etc/db.yml: {file.serialize: [dataset_pillar: db]}
/etc/merged: {file.serialize: [dataset: {a: 1}, merge_if_exists: True]}
`,
  'salt/own.sls': 'o: own.there\n',
  'salt/_states/own.py': 'def there(name, colour=None): pass\n',
  'salt/extra.sls': 'extra: test.nop\n',
  'salt/asks.sls': "\n{{ salt['cmd.run']('touch ROOT/asked') }}: test.nop\n",
  'salt/mine.sls':
    "{% for id in salt['mine.get']('*', 'ip', tgt_type='glob') %}\n{{ id }}: test.nop\n{% endfor %}\n" +
    "at-{{ 'db' | dns_check(80) }}-{{ salt['own.thing']() }}-{{ salt['file.basename']('/a/b') }}: test.nop\n",
  'salt/broken.sls': '{{ raise("no good: " ~ pillar.db.password | reverse) }}\n',
  'salt/ring.sls': 'a: {test.nop: [require: [b]]}\nb: {test.nop: [require: [a]]}\n',
  'pillar/top.sls': "base: {'not stray': [db]}\n",
  'pillar/db.sls': `db: {port: 5432, password: ${SECRET}}\n`,
};

const file = (path, checks) => `expect: {files: {${path}: {${checks}}}}`;
const differs = (what, expected, found) => `${what}\n  expected: ${expected}\n  found:    ${found}`;
const notGiven = (id, fun, path) =>
  `The tree does not give the text that "${id}", a ${fun}, leaves in ${path}. Expect its arguments.`;
const unknown = (name, hint = '') =>
  `Neither the tree nor a test of this file has "${name}", so its absence shows nothing. ${hint}` +
  `If it is spelt right, write {unknown: ${name}}.`;
const SHOWN = 'It has:\n  host minion.example.com\n  port <pillar:db:port>\n  key <pillar:db:password>';
const UNANSWERED = 'cannot be answered without the machine that it is meant for. Say what it returns under "answers".';

/** Each is one line of the test file, with its verdict. */
const ROWS = [
  ['expect: {top: [app], states: [conf, apache2], no_states: [extra, "http*"]}', 'ok'],
  ['system: Rocky9, expect: {top: {base: [extra, app]}, states: {package: {arguments: {name: httpd}}}}', 'ok'],
  ['expect: {top: [app, extra]}', differs('The top file differs.', 'base: app, extra', 'base: app')],
  ['minion: stray, expect: {top: []}', 'ok'],
  [
    'minion: stray, expect: {no_states: x}',
    'No top file gives this minion any SLS. If that is right, expect "top: []".',
  ],
  ['expect: {states: [packge]}', 'There is no state "packge". Did you mean "package"?'],
  [
    'expect: {no_states: "user-*"}',
    differs('A state should not be there.', 'no user-*', '"user-<pillar:db:password>", a test.nop in app'),
  ],
  ["expect: {states: {conf: {function: file.managed, arguments: {mode: '0640', user: null}}}}", 'ok'],
  [
    'expect: {states: {conf: {function: file.absent}}}',
    differs('The function of "conf" differs.', 'file.absent', 'file.managed'),
  ],
  ['expect: {states: {conf: {arguments: {mode: 600}}}}', differs('The argument mode of "conf" differs.', 600, 640)],
  [
    'expect: {states: {app: {arguments: {password: x}}}}',
    differs('The argument password of "app" differs.', "'x'", '<pillar>'),
  ],
  ['expect: {states: {service: {requisites: {require: package, watch: conf, listen: /etc/app.json}}}}', 'ok'],
  [
    'expect: {states: {service: {requisites: {watch: package}}}}',
    differs('The watch of "service" lacks a state.', 'package', 'conf'),
  ],
  ['expect: {order: [apache2, conf, service, /etc/app.json]}', 'ok'],
  ['expect: {order: [service, conf]}', '"conf" should run after "service", and runs before it.'],
  [`pillar: {db: {port: 1}}, expect: {pillar: {'db:port': 1, 'db:password': ${SECRET}}, no_pillar: 'db:user'}`, 'ok'],
  [
    'pillar: {db: {port: 1}}, expect: {pillar: {db: 2}}',
    differs("The pillar's db differs.", 2, "{'port': 1, 'password': '<pillar:db:password>'}"),
  ],
  ['expect: {no_pillar: db}', 'The pillar has db, and should not.'],
  [
    `minion: a.b.test, ${file('/etc/app.conf', "contains: host a.b.test, lacks: [port 1, unknown: debug], matches: '^port \\d+$'")}`,
    'ok',
  ],
  [file('/etc/app.conf', 'contains: nothing'), `/etc/app.conf should contain 'nothing'. ${SHOWN}`],
  [file('/etc/app.conf', "matches: '^ort'"), `/etc/app.conf should match ^ort. ${SHOWN}`],
  [
    file('/etc/app.conf', "lacks: '5432'"),
    '/etc/app.conf has a text that it should lack, in line 2:\n  port <pillar:db:port>',
  ],
  [
    file('/etc/app.conf', 'equals: "host minion.example.com\\nport 1\\n"'),
    '/etc/app.conf differs (- expected, + found):\n  @@ -1,2 +1,3 @@\n   host minion.example.com\n  -port 1\n' +
      '  +port <pillar:db:port>\n  +key <pillar:db:password>',
  ],
  [`grains: {num_cpus: 8}, ${file('/etc/app.json', "json: {cpus: 8}, yaml: {'db:port': 5432}")}`, 'ok'],
  [file('/etc/app.json', 'json: {cpus: 1}'), differs('cpus in /etc/app.json differs.', 1, 2)],
  [
    file('/etc/app.json', "json: {'db:password': x}"),
    differs('db:password in /etc/app.json differs.', "'x'", "'<pillar:db:password>'"),
  ],
  [file('/etc/app.conf', 'json: {a: 1}'), `/etc/app.conf is not JSON. ${SHOWN}`],
  [file('/etc/none', 'lacks: x'), 'No state writes /etc/none.'],
  [file('/opt/tool', 'lacks: x'), notGiven('/opt/tool', 'file.managed', '/opt/tool')],
  ['expect: {no_files: [unknown: /etc/none, /opt/tool]}', '"/opt/tool" writes /opt/tool, and should not.'],
  ['sls: asks, expect: {compiles: true}', `asks.sls:2: cmd.run ${UNANSWERED}`],
  ['sls: asks, answers: {cmd.run other: x}, expect: {error: x}', `asks.sls:2: cmd.run ${UNANSWERED}`],
  [`sls: asks, answers: {cmd.run: short, "cmd.run 'touch ROOT/asked'": long}, expect: {states: long}`, 'ok'],
  [
    `sls: mine, answers: {"mine.get '*' ip tgt_type=glob": {db1: x}, dns_check db: here, own.thing: 1, file.basename /c: c}, ` +
      'expect: {states: [db1, at-here-1-b]}',
    'ok',
  ],
  ['sls: broken, expect: {error: no good}', 'ok'],
  ['expect: {error: no good}', 'Expected an error with "no good", but it compiles.'],
  [
    'sls: broken, expect: {compiles: true}',
    'It does not compile:\n  broken.sls:1: Jinja error. The message may quote the pillar; --show-pillar shows it.',
  ],
  [`sls: edits, ${file('/etc/edited', 'lacks: b')}`, notGiven('later', 'file.append', '/etc/edited')],
  [`sls: edits, ${file('/etc/fetched', 'contains: a')}`, notGiven('again', 'file.managed', '/etc/fetched')],
  [`sls: edits, ${file('/etc/merged', 'lacks: b')}`, notGiven('/etc/merged', 'file.serialize', '/etc/merged')],
  [`sls: edits, ${file('/etc//kept', 'contains: a')}`, 'ok'],
  [`sls: edits, ${file('/etc/db.json', `json: {tls: 1, 'db:password': ${SECRET}}`)}`, 'ok'],
  [`sls: edits, ${file('/etc/db.json', 'json: {tls: true}')}`, differs('tls in /etc/db.json differs.', 'True', '1')],
  [
    `sls: edits, ${file('/etc/db.yml', 'contains: user')}`,
    "/etc/db.yml should contain 'user'. It has:\n  password: <pillar:db:password>\n  port: <pillar:db:port>",
  ],
  ['sls: edits, expect: {no_files: [/etc/gone, /etc/db, /etc/*.conf]}', 'ok'],
  ['sls: edits, expect: {no_files: /opt/}', '"/opt/link" writes /opt, and should not.'],
  ['sls: edits, expect: {no_files: /etc/*.yml}', '"/etc/db.yml" writes /etc/*.yml, and should not.'],
  ...['telnet', 'pkg.installed'].map((name) => [
    `sls: edits, expect: {no_states: ${name}}`,
    differs('A state should not be there.', `no ${name}`, '"tools", a pkg.installed in edits'),
  ]),
  ['sls: edits, expect: {states: {mode: {arguments: {mode: 4755, unless: null}}}}', 'ok'],
  [
    'sls: edits, expect: {states: {mode: {arguments: {usr: null}}}}',
    'file.managed has no argument "usr". Did you mean "user"?',
  ],
  [
    'sls: edits, expect: {states: {tools: {arguments: {require: null}}}}',
    differs('The argument require of "tools" differs.', 'None', "['later']"),
  ],
  ['expect: {no_pillar: db.port}', 'The pillar has db:port, and should not.'],
  [
    'minion: stray, expect: {no_pillar: db}',
    'This minion has no pillar at all. If that is right, expect "pillar: {}".',
  ],
  ['minion: stray, expect: {pillar: {}}', 'ok'],
  ['expect: {pillar: {}}', "The pillar should be empty, and has ['db']."],
  ['saltenv: prdo, expect: {top: []}', 'There is no environment "prdo".'],
  ['expect: {no_states: [telnet, pkg.removed, cmd.*, unknown: rsh]}', 'ok'],
  ['expect: {no_states: telent}', unknown('telent', 'Did you mean "telnet"? ')],
  ['expect: {no_states: telne}', unknown('telne', 'Did you mean "telnet"? ')],
  ['expect: {no_states: "htpd*"}', unknown('htpd*')],
  ['expect: {no_states: cmd.runn}', unknown('cmd.runn', 'Did you mean "cmd.run"? ')],
  ['expect: {no_states: cdm.*}', unknown('cdm.*')],
  ...['pkg.*', '{unknown: apache2}'].map((name, at) => [
    `expect: {no_states: ${name}}`,
    differs('A state should not be there.', `no ${at ? 'apache2' : name}`, '"package", a pkg.installed in app'),
  ]),
  ['expect: {no_files: /etc/editted}', unknown('/etc/editted', 'Did you mean "/etc/edited"? ')],
  ["expect: {no_pillar: 'db:pasword'}", unknown('db:pasword')],
  [
    file('/etc/app.conf', 'lacks: prot 1'),
    'Neither the tree nor a test of this file has this text, so its absence shows nothing. ' +
      'If it is spelt right, write {unknown: TEXT}.',
  ],
  ['sls: own, expect: {states: {o: {arguments: {colour: null}}}}', 'ok'],
  ['sls: own, expect: {states: {o: {arguments: {color: null}}}}', 'own.there has no argument "color".'],
  ['sls: ring, expect: {error: Recursive requisite found}', 'ok'],
];

const root = mkdtempSync(join(tmpdir(), 'saltern-'));
let run: ReturnType<typeof saltern>;

beforeAll(() => {
  writeFiles(root, { ...TREE, 'salt/a.salt-test.yml': ROWS.map(([text], at) => `t${at}: {${text}}\n`).join('') });
  run = saltern(root, 'test', '--junit', 'out.xml', '--sarif', 'out.sarif');
});
afterAll(() => rmSync(root, { recursive: true }));

test.each(ROWS.map((row, at) => [...row, at]))('%s', (_text, verdict, at) => {
  expect(verdictsIn(run.stdout)[`t${at}`]).toBe(
    verdict === 'ok' ? verdict : `salt/a.salt-test.yml:${at + 1}: ${verdict}`,
  );
});

test('no call reaches the machine, and no value of the pillar reaches a report', () => {
  expect(run).toMatchObject({ status: 1, stderr: '' });
  expect(() => readFileSync(join(root, 'asked'))).toThrow('ENOENT');
  const [junit, sarif] = ['out.xml', 'out.sarif'].map((name) => readFileSync(join(root, name), 'utf8'));
  const failures = ROWS.filter(([, verdict]) => verdict !== 'ok').length;
  expect(junit.match(/<failure /g)).toHaveLength(failures);
  expect(JSON.parse(sarif).runs[0].results).toHaveLength(failures);
  for (const form of [SECRET, btoa(SECRET), [...SECRET].reverse().join('')])
    expect(run.stdout + junit + sarif).not.toContain(form);
});

test('--show-pillar shows the values', () => {
  expect(saltern(root, 'test', '--show-pillar', '-k', 't16').stdout).toContain(`'password': '${SECRET}'`);
});
