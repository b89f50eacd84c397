import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../support/scratch.ts';
import { Editor } from './editor.mjs';
import { SITE } from './site.ts';

const [STATE, PILLAR, NODE] = ['salt/web/new.sls', 'pillar/site/new.sls', 'saltclass/nodes/new.yml'];
let editor: Editor;

beforeAll(async () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'saltern é ')));
  writeFiles(root, SITE);
  editor = await new Editor(root).start();
  await editor.until(() => editor.isIndexed);
});

afterAll(async () => {
  const [status, hasRun] = [await editor.stop(), existsSync(join(editor.root, 'ran'))];
  rmSync(editor.root, { recursive: true });
  expect({ status, hasRun, complaints: editor.complaints }).toEqual({ status: 0, hasRun: false, complaints: [] });
});

/** The cursor is at the `^`. The text is asked about as Unix and as Windows save it, with the same answer. */
async function ask(what: string, marked: string, path = STATE, shown = (answer) => answer) {
  const answers = [];
  for (const text of [marked, `\ufeff${marked.replaceAll('\n', '\r\n')}`]) {
    await editor.write(path, text.replace('^', ''));
    answers.push(shown(await editor.ask(what, path, text.indexOf('^'))));
  }
  await editor.close(path);
  expect(answers[1]).toEqual(answers[0]);
  return answers[0];
}

const labels = (list) => list?.items.map(({ label }) => label) ?? [];

test.each<[string, string[], string[], string?]>([
  ['a:\n  fi^', ['file', 'shop'], ['pillar']],
  ['a:\n  file.man^\nb: [', ['file.managed'], ['file.file_exists']],
  ['a: pkg.^', ['pkg.installed'], []],
  ['a:\n  shop.^', ['shop.stocked'], []],
  ['a:\n  file:\n    - man^', ['managed'], ['mode']],
  ['a:\n  file:\n    - ^\n    - managed', ['mode'], ['managed']],
  ['{{ id }}:\n  file.managed:\n{% if x %}\n    - user: a\n    - ^', ['mode', 'require', 'onlyif'], ['user']],
  ['a:\n  file.managed:\n  - mo^', ['mode'], []],
  ['{% if x %}a:\n  file.managed:\n{{ more() }}\n    - x: {{ half\n    - ^\n', ['mode'], []],
  ['a:\n  file.managed:\n    - makedirs: ^', ['True', 'False'], []],
  ['a:\n  file.line:\n    - location: ^', ['start', 'end'], []],
  ['extend:\n  nginx:\n    service:\n      - wa^', ['watch'], []],
  ['extend:\n  ng^', ['nginx'], []],
  ['own:\n  cmd.run\na:\n  cmd.run:\n    - require:\n      - ^', ['pkg: postgresql', 'cmd: own'], []],
  ['a:\n  cmd.run:\n    - watch:\n      - file: ^', ['nginx-config', '/etc/nginx/nginx.conf'], ['nginx']],
  ['a:\n  cmd.run:\n    - watch: [pkg: p^]', ['postgresql'], ['nginx']],
  ['a:\n  cmd.run:\n    - require:\n      - sls: ^', ['db'], []],
  ['include:\n  - ^', ['db', 'web', 'web.service'], ['top', 'site', 'web.new']],
  ['include:\n  - .^', ['.service'], ['db', '.db']],
  ["base:\n  '*':\n    - ^", ['db'], ['site'], 'salt/top.sls'],
  ["base:\n  '*':\n    - ^", ['site.keys'], ['db'], 'pillar/top.sls'],
  ['include:\n  - ^', ['site'], ['db'], PILLAR],
  ['a:\n  file.managed:\n    - source: salt://^', ['web/', 'db.sls'], []],
  ['a:\n  file.managed:\n    - source:\n      - "salt://{{ tpldir }}/files/^"', ['my page.html'], ['web/']],
  ['{% from "web/^', ['map.jinja'], []],
  ["{{ salt['pil^", ['pillar', 'shop'], []],
  ['{% set a = salt.cmd.r^ %}', ['cmd.run'], []],
  ['{{ salt.shop.^', ['shop.price'], ['shop._hidden']],
  ["{{ salt['cmd.run']('echo (', ^) }}", ['cwd'], []],
  ['{{ a | ^ }}', ['default', 'regex_replace'], []],
  ['{% if a is not ^', ['defined'], ['default']],
  ["{{ salt['pillar.get']('^", ['web'], ['base']],
  ["{{ salt.pillar.get('web:^') }}", ['port', 'tls', 'password', 'workers'], []],
  ["{{ pillar['web'].get('tls', {}).^", ['port'], ['tls']],
  ['{{ pillar.web.^ }}', ['port'], [], 'salt/web/files/nginx.conf'],
  ['classes:\n  - ^', ['roles.web', 'roles.db'], [], NODE],
  ['states:\n  - ^', ['db'], [], NODE],
])('completes %j', async (text, wanted, unwanted, path) => {
  const offered = await ask('completion', text, path, labels);
  expect(offered).toEqual(expect.arrayContaining(wanted));
  expect(offered.filter((label) => unwanted.includes(label))).toEqual([]);
});

test.each([
  'a:\n  file.managed:\n    - contents: |\n        - ^',
  'a:\n  # file.^',
  '{# salt.^ #}',
  '{% raw %}{{ salt.^ }}{% endraw %}',
  "{{ 'a | ^' }}",
  'a:\n  file.managed:^',
  'a:\n  file.managed:\n    - makedirs: {{ ^ }}',
  "{{ salt.pillar.get('web:motd:^') }}",
])('offers nothing at %j', async (text) => expect(await ask('completion', text, STATE, labels)).toEqual([]));

test('inserts an argument with its dash and colon, in place of what is typed', async () => {
  const edit = ({ items }) => items.find(({ label }) => label === 'mode').textEdit;
  expect(await ask('completion', 'a:\n  file.managed:\n    mo^', STATE, edit)).toEqual({
    newText: '- mode: ',
    range: { start: { line: 2, character: 4 }, end: { line: 2, character: 6 } },
  });
});

test.each([
  ['a:\n  file.man^aged:', /^\*\*file.managed\*\*.*`makedirs`: boolean, default False/s],
  ['a:\n  file:\n    - man^aged', /^\*\*file.managed\*\*/],
  ['a:\n  fi^le:\n    - managed', /`managed`/],
  ['a:\n  file:\n    - managed\n    - make^dirs: True', /^\*\*makedirs\*\* \(boolean, default False\)\n\n\w/],
  ['a:\n  shop.stocked:\n    - onch^anges: []', /^\*\*onchanges\*\*.*only if/s],
  ["😀: {{ salt['cmd.r^un']('a') }}", /^\*\*cmd.run\*\*/],
  ["{{ salt.cmd.run('a', cw^d='/') }}", /^\*\*cwd\*\*/],
  ['{{ a | regex_re^place("a", "b") }}', /regex_replace\(\w+, \w+, ignorecase=False/],
])('explains %j', async (text, words) =>
  expect(await ask('hover', text, STATE, (hover) => hover?.contents.value)).toMatch(words),
);

test('never shows a value of the pillar', async () => {
  for (const what of ['completion', 'hover', 'definition'])
    for (const text of ['{{ pillar.web.pass^word }}', '{{ pillar.web.password.^ }}', '{{ pillar.web.motd.^ }}'])
      expect(await ask(what, text, STATE, (answer) => JSON.stringify(answer).includes('hunter2'))).toBe(false);
});

const DEFINITIONS: [string, string, string?][] = [
  ['include:\n  - d^b', 'salt/db.sls:1'],
  ['include:\n  - .serv^ice # why', 'salt/web/service.sls:1'],
  ['include:\n  - ..d^b', 'salt/db.sls:1'],
  ['include:\n  - base: w^eb', 'salt/web/init.sls:1'],
  ['include:\n  - web.s^*', 'salt/web/service.sls:1'],
  ['{% set it = tpldir ~ ".service" %}\n{% if %}\ninclude:\n  - {{ i^t }}', 'salt/web/service.sls:1'],
  ['include:\n  - noth^ing', ''],
  ["base:\n  'G@os:Debian':\n    - we^b", 'salt/web/init.sls:1', 'salt/top.sls'],
  ["base:\n  '*':\n    - si^te", 'pillar/site/init.sls:1', 'pillar/top.sls'],
  ['include:\n  - .ke^ys:\n      key: a', 'pillar/site/keys.sls:1', PILLAR],
  ['{% from "web/m^ap.jinja" import web %}', 'salt/web/map.jinja:1'],
  ['{%- import_yaml tpldir ~ "/m^ap.jinja" as a %}', 'salt/web/map.jinja:1'],
  ["{% include './m^ap.jinja' %}", 'salt/web/map.jinja:1'],
  ['a:\n  file.managed:\n    - source: salt://web/files/my^ page.html', 'salt/web/files/my page.html:1'],
  ['a:\n  file.managed:\n    - source: salt://{{ sls^path }}/files/nginx.conf', 'salt/web/files/nginx.conf:1'],
  ['a:\n  file.managed:\n    - source: salt://web/^files/{{ it }}.conf?saltenv=base', 'salt/web/files/nginx.conf:1'],
  ['a:\n  file.managed:\n    - source: salt://../pil^lar/top.sls', ''],
  ['a:\n  cmd.run:\n    - require:\n      - service: ngi^nx', 'salt/web/service.sls:2'],
  ['a:\n  cmd.run:\n    - require:\n      - pkg: ngi^nx', ''],
  ['a:\n  cmd.run:\n    - require:\n      - postgres^ql', 'salt/db.sls:1'],
  ['a:\n  cmd.run:\n    - watch:\n      - file: /etc/ngi^nx/*', 'salt/web/init.sls:6'],
  ['{{ x }}-a:\n  cmd.run\nb:\n  cmd.run:\n    - watch:\n      - cmd: {{ x }}-^a', 'salt/web/new.sls:1'],
  ['extend:\n  ngi^nx:\n    service:\n      - name: b', 'salt/web/service.sls:2'],
  ["{{ salt['shop.pr^ice']() }}", 'salt/_modules/shop.py:3'],
  ['classes:\n  - roles.d^b', 'saltclass/classes/roles/db/init.yml:1', NODE],
  ['classes:\n  - .d^b', 'saltclass/classes/roles/db/init.yml:1', 'saltclass/classes/roles/new.yml'],
  ["{{ salt['pillar.get']('web:tls:po^rt') }}", 'pillar/site/init.sls:5'],
  ['{{ pillar.web.work^ers }}', 'saltclass/classes/roles/web.yml:5'],
  ['{{ pillar["w^eb"] }}', 'pillar/site/init.sls:1 pillar/site/keys.sls:1 saltclass/classes/roles/web.yml:4'],
  [`pillars:\n  a: \${web:po^rt}`, 'pillar/site/init.sls:2', NODE],
];

const places = (found) =>
  (found ?? [])
    .map(({ uri, range }) => `${editor.pathOf(uri)}:${range.start.line + 1}`)
    .sort()
    .join(' ');

test.each(DEFINITIONS)('goes from %j to %j', async (text, wanted, path) => {
  // The case before may have left another text in the index.
  await editor.write(STATE, '');
  await editor.diagnostics(STATE);
  expect(await ask('definition', text, path, places)).toBe(wanted);
});

test('finds the same definitions before the trees have been read', async () => {
  const fresh = await new Editor(editor.root).start();
  const cases = DEFINITIONS.filter(([text]) => /ngi\^nx|pillar/.test(text) && !text.includes('$'));
  const answers = cases.map(([text], index) => {
    fresh.write(`salt/new${index}.sls`, text.replace('^', ''));
    return fresh.ask('definition', `salt/new${index}.sls`, text.indexOf('^'));
  });
  expect((await Promise.all(answers)).map(places)).toEqual(cases.map(([, wanted]) => wanted));
  await fresh.stop();
});

test('answers at any position of a file with any piece cut out, and checks it', async () => {
  const paths = Object.keys(SITE).filter((path) => /\.(sls|jinja|yml|conf)$/.test(path));
  const noise = fc.constantFrom('', '', '{{', '{% ', '"', '[', '\n  - ', '\t', '\0', '😀', '\r', '*', ': ', 'salt://');
  const cuts = fc.tuple(
    fc.constantFrom(...paths, ...Array(8).fill('salt/web/init.sls')),
    fc.nat(),
    fc.nat(),
    noise,
    fc.nat(),
  );
  const property = fc.asyncProperty(cuts, async ([path, from, length, inserted, elsewhere]) => {
    const whole = SITE[path];
    const start = from % (whole.length + 1);
    const text = whole.slice(0, start) + inserted + whole.slice(start + (length % (length % 2 ? 8 : 400)));
    await editor.write(path, text);
    for (const offset of [start + inserted.length, elsewhere % (text.length + 1)])
      await Promise.all(['completion', 'hover', 'definition'].map((what) => editor.ask(what, path, offset)));
    const rows = text.split(/\r\n?|\n/);
    for (const { range } of await editor.diagnostics(path))
      expect(range.end.character).toBeLessThanOrEqual(rows[range.end.line].length);
    expect(editor.complaints).toEqual([]);
  });
  await fc.assert(property, { seed: 21, numRuns: 120 });
});
