import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { impactOf, repositoryOf, signedLines, TEMPLATED } from './repository.ts';

const pillarWith = (word, number) => ({
  'pillar/app.sls': `db: {pw: ${word}, pin: ${number}, key: "${word}1\\n${word}2\\n", tls: true, debug: false, tier: prod}`,
});
const [OLD, NEW] = [pillarWith('qix', 4711), pillarWith('vop', 9823)];
const TRACES = /qix|vop|xiq|pov|4711|9823|4712|9824|cWl4|dm9w|prod|7391548/i;

test.each([
  ['pw {{ pillar.db.pw }} on {{ grains.id }}', ['pw <pillar:db:pw> on web1']],
  ['pin {{ pillar.db.pin }}', ['pin <pillar:db:pin>']],
  ['pin {{ pillar.db.pin + 1 }}', ['pin <pillar:db:pin>']],
  ['pw {{ pillar.db.pw | base64_encode }}', ['pw <pillar:db:pw>']],
  ["pw {{ salt['pillar.get']('db:pw') | reverse }}", ['pw <pillar:db:pw>']],
  ['{% set p = pillar.db.pw %}pw {{ p | upper }}', ['pw <pillar:db:pw>']],
  ['pw {{ pillar.db.pw | json }}', ['pw "<pillar:db:pw>"']],
  ['{{ pillar.db.key | trim }}', ['<pillar:db:key>', '<pillar:db:key>']],
  ['  {{ pillar.db.key | trim | indent(2) }}', ['  <pillar:db:key>', '<pillar:db:key>']],
  ['{{ pillar.db | tojson }}', ['<pillar:db>']],
  ["{% if pillar.db.tier == 'prod' %}pw {{ pillar.db.pw }}{% endif %}", ['pw <pillar:db:pw>']],
  [
    '{{ pillar.db.pw }} {{ pillar.db.tls }} {{ pillar.db.debug }}',
    ['<pillar:db:pw> <pillar:db:tls> <pillar:db:debug>'],
  ],
])('%s', async (line, shown) => {
  const found = await impactOf(
    { ...TEMPLATED, ...OLD, 'salt/app.conf': `a 1\n${line}\n` },
    { ...NEW, 'salt/app.conf': `a 2\n${line}\n` },
  );
  const signed = (sign, first) => [first, ...shown].map((each) => sign + each);
  expect(signedLines(found.groups[0]?.files['/etc/app.conf'])).toEqual([...signed('-', 'a 1'), ...signed('+', 'a 2')]);
  expect(JSON.stringify(found)).not.toMatch(TRACES);
});

const file = (args) => `f:\n  file.managed: [name: /f, ${args}]\n`;

test.each([
  ['u-{{ pillar.db.pw }}: test.nop', { added: ['u-<pillar:db:pw>'], removed: ['u-<pillar:db:pw>'] }],
  ['u-{{ pillar.db.pw | upper }}: test.nop', { added: ['<pillar> (test.nop in app)'] }],
  [
    'f:\n  file.managed: [name: "/{{ pillar.db.pin }}", contents: a]',
    { files: { '/<pillar:db:pin>': '@@ -0,0 +1 @@\n+a\n' } },
  ],
  [file('contents_pillar: "db:pw"'), { files: { '/f': '@@ -1 +1 @@\n-<pillar:db:pw>\n+<pillar:db:pw>\n' } }],
  [file('contents: "{{ pillar.db.pw | base64_encode }}"'), { files: { '/f': '@@ -1 +1 @@\n-<pillar>\n+<pillar>\n' } }],
  [
    'f:\n  file.serialize: [name: /f, dataset: {pw: "{{ pillar.db.pw }}"}]',
    { files: { '/f': '@@ -1 +1 @@\n-pw: <pillar:db:pw>\n+pw: <pillar:db:pw>\n' } },
  ],
  ['f:\n  file.serialize: [name: /f, dataset_pillar: db, serializer: json]', { changed: ['f'] }],
  [file('contents_pillar: "db:pw", show_changes: False'), { files: { '/f': '<show_changes=False>' } }],
  [
    file('source: salt://t, template: jinja, context: {p: {{ pillar.db.pw }} }'),
    { files: { '/f': '@@ -1 +1 @@\n-p <pillar:db:pw>\n+p <pillar:db:pw>\n' } },
  ],
  [
    `{% if pillar.db.tier == 'prod' %}\n${file('source: salt://t, template: jinja, p: {{ pillar.db.pw }} ')}{% endif %}`,
    { changed: ['f'] },
  ],
])('in a state: %s', async (sls, group) => {
  const found = await impactOf({ 'salt/app.sls': sls, 'salt/t': 'p {{ p }}\n', ...OLD }, NEW);
  expect(found.groups).toMatchObject([group]);
  expect(JSON.stringify(found)).not.toMatch(TRACES);
});

test.each([
  { 'salt/app.sls': '{{ {}[pillar.db.pw].x }}' },
  { 'salt/app.sls': "{{ raise('bad ' ~ pillar.db.pw | base64_encode) }}" },
  { 'salt/app.sls': 'a: [{{ pillar.db.pw | upper }}' },
  { 'salt/app.sls': 'a: b\n{{ pillar.db.key }}' },
  { 'salt/app.sls': 'include: [{{ pillar.db.pw }}]' },
  { 'salt/app.sls': file('source: "salt://{{ pillar.db.pin + 1 }}"') },
  { 'pillar/app.sls': 'pw: [vop' },
  { 'pillar/app.sls': 'pw: "{{ "{{" }} vop }}"', 'salt/app.sls': '{{ salt.slsutil.renderer(string=pillar.pw) }}' },
  { 'pillar/app.sls': "pw: vop {{ raise('vop') }}" },
  { 'pillar/app.sls': 'pw: "{{ "{{" }} vop }}"', 'salt/app.sls': file('contents_pillar: pw, template: jinja') },
])('in a failure: %j', async (edits) => {
  const { failed } = await impactOf({ 'salt/app.sls': 'a: test.nop', ...OLD }, { ...NEW, ...edits });
  expect(failed.web1).toMatch(/app.sls:\d/);
  expect(failed.web1).not.toMatch(TRACES);
});

test('a value that moves from the tree into the pillar is hidden, unless it is asked for', async () => {
  const { write, impact } = repositoryOf({ ...TEMPLATED, 'salt/app.conf': 'pw plum-jam-42\n' });
  write({ 'pillar/app.sls': 'pw: plum-jam-42', 'salt/app.conf': 'password {{ pillar.pw }}\n' });
  const linesOf = async (options) => signedLines((await impact(options)).groups[0]?.files['/etc/app.conf']);
  expect(await linesOf({})).toEqual(['-pw <pillar:pw>', '+password <pillar:pw>']);
  expect(await linesOf({ showPillar: true })).toEqual(['-pw plum-jam-42', '+password plum-jam-42']);
});

test('a file from outside the repository is not shown', async () => {
  const config = 'file_roots: {base: [ROOT/salt, ROOT/../private]}';
  const found = await impactOf(
    { 'salt/app.sls': '', '../private/key': 'vop\n' },
    { 'salt/app.sls': file('source: salt://key') },
    { config },
  );
  expect(found.groups[0]?.files).toEqual({ '/f': 'Replace file that is not in the repository' });
});

const USES_SECRET = { ...TEMPLATED, 'salt/app.conf': '{{ pillar.pw }} {{ pillar.pw | base64_encode }}\n' };

test('a sealed value changes only with its secret', async () => {
  const sealed = (word) => ({ 'pillar/app.sls': `pw: {{ '${word}' | seal }}` });
  const { write, impact } = repositoryOf({ ...USES_SECRET, ...sealed('qix') });
  expect((await impact()).unchanged).toEqual(['web1']);
  write(sealed('vop'));
  const found = await impact({ showPillar: true });
  expect(found.groups).toMatchObject([{ changed: ['conf'], pillar: ['pw'] }]);
  expect(JSON.stringify(found)).not.toMatch(TRACES);
});

test("a GnuPG message changes with its plaintext, or without the master's keys with its text", {
  tags: 'gpg',
}, async () => {
  const { home, write, commit, impact } = repositoryOf(USES_SECRET);
  const keys = join(home, 'etc/gpgkeys');
  const pillarOf = (message) => ({ 'pillar/app.sls': `#!yaml|gpg\npw: ${JSON.stringify(message)}` });
  const madeUp = (text) => pillarOf(`-----BEGIN PGP MESSAGE-----\n\n${text}\n-----END PGP MESSAGE-----\n`);
  write(madeUp('a'));
  commit();
  expect((await impact()).unchanged).toEqual(['web1']);
  write(madeUp('b'));
  expect((await impact()).groups).toMatchObject([{ changed: ['conf'], pillar: ['pw'] }]);

  mkdirSync(keys, { mode: 0o700 });
  onTestFinished(() => void execFileSync('gpgconf', ['--homedir', keys, '--kill', 'all']));
  const gpg = (input, ...args) =>
    execFileSync('gpg', ['--homedir', keys, '--batch', ...args], { input, stdio: 'pipe' }).toString();
  gpg('', '--passphrase', '', '--quick-generate-key', 'master', 'future-default');
  const encrypted = (word) => pillarOf(gpg(word, '--armor', '--encrypt', '-r', 'master'));
  write(encrypted('qix'));
  commit();
  write(encrypted('qix'));
  expect((await impact()).unchanged).toEqual(['web1']);
  write(encrypted('vop'));
  const found = await impact();
  expect(found.groups).toMatchObject([{ pillar: ['pw'] }]);
  expect(JSON.stringify(found)).not.toMatch(TRACES);
});
