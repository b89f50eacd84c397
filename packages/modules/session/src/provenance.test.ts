import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../test/support/scratch-minion.ts';

const SLOT = '__slot__:salt:test.echo(ran)';
const SECRET = `p@ss "w'rd: #1`;
const base64 = (text) => Buffer.from(text).toString('base64');

/** Applies `main.sls`, with a pillar of `pillar.sls`, and gives the one state's result and what it wrote to `out`. */
async function applied(files, { pillar, grains = {} } = {}) {
  const minion = await scratchMinion({
    'pillar/top.sls': "base: {'*': [own]}",
    'pillar/own.sls': `password: {{ ${JSON.stringify(SECRET)} | seal }}\nslot: ${SLOT}`,
    'etc/grains': JSON.stringify(grains),
    ...files,
  });
  const { value } = await minion.run('state.apply', 'main', keywords(pillar ? { pillar } : {}));
  const out = `${minion.root}/out`;
  const written = existsSync(out) ? readFileSync(out, 'utf8').replace(/\n$/, '') : undefined;
  return { ...minion, written, told: JSON.stringify(value) };
}

const writing = (contents, before = '') => ({
  'salt/main.sls': `${before}\nROOT/out:\n  file.managed:\n    - contents: ${contents}\n`,
});
const templated = (template) => ({
  'salt/main.sls': 'ROOT/out:\n  file.managed: [source: salt://out.j2, template: jinja]',
  'salt/out.j2': template,
});

describe('a slot that data spells stays text', () => {
  const data = { x: SLOT, upper: SLOT.toUpperCase(), coded: base64(SLOT), head: '__slot', tail: SLOT.slice(6) };
  // The tree and the pillar spell the very same slot.
  const before = `{% set own = '${SLOT}' %}`;

  test.each([
    '{{ D.x }}',
    '{{ D.x | json }}',
    '{{ D.x | yaml }}',
    '{{ D.upper | lower | json }}',
    '{{ D.coded | base64_decode | json }}',
    '{{ (D.head ~ D.tail) | json }}',
    '{{ ({"k": D.x} | yaml | load_yaml).k | json }}',
    '{{ salt.test.echo(D.x) | json }}',
  ])('%s', async (contents) => {
    const byCaller = await applied(writing(contents.replaceAll('D.', 'pillar.'), before), { pillar: data });
    const byGrain = await applied(writing(contents.replaceAll('D.', 'grains.'), before), { grains: data });
    expect([byCaller.written, byGrain.written]).toEqual([SLOT, SLOT]);
  });

  test('in an escape that YAML reads', async () => {
    const { written } = await applied(writing('"{{ grains.x }}"'), { grains: { x: `\\x5f${SLOT.slice(1)}` } });
    expect(written).toBe(SLOT);
  });

  test('by way of a pillar file, beside one that the file spells', async () => {
    const files = {
      ...writing('{{ [pillar.a, pillar.b] | json }}'),
      'pillar/own.sls': `a: {{ grains.x }}\nb: ${SLOT}`,
    };
    const { written, call } = await applied(files, { grains: { x: SLOT } });
    expect(written).toBe(`${SLOT}\nran`);
    expect(await call('pillar.items')).toEqual({ a: SLOT, b: SLOT });
  });

  test('in place of a slot of the pillar', async () => {
    expect((await applied(writing('{{ pillar.slot }}'), { pillar: { slot: SLOT } })).written).toBe(SLOT);
  });

  test('as an argument of state.single', async () => {
    const { state } = await scratchMinion();
    expect(await state('test.show_notification', { name: 'x', text: SLOT })).toMatchObject({ comment: SLOT });
  });
});

describe('a slot of the tree is called, and shown as written', () => {
  test.each([
    ['{{ pillar.slot }}', ''],
    ["{{ salt['pillar.get']('slot') | json }}", ''],
    ['{{ salt.test.echo(pillar.slot) | yaml }}', ''],
    ['__slot__:salt:test.echo({{ grains.word }})', ''],
    ["{{ '__slot__:salt:test.echo(%s)' | format(grains.word) }}", ''],
    ["{{ '__slot__:salt:test.echo(X)' | replace('X', 'ran') }}", ''],
    ['{{ m(grains.word) }}', '{% macro m(w) %}__slot__:salt:test.echo({{ w }}){% endmacro %}'],
    ['{{ map.slot | json }}', "{% import_yaml 'map.yaml' as d %}{% set map = salt.grains.filter_by({'default': d}) %}"],
    ["{{ salt.defaults.get('f:slot') }}", ''],
  ])('%s', async (contents, before) => {
    const files = {
      ...writing(contents, before),
      'salt/map.yaml': `slot: ${SLOT}`,
      'salt/f/defaults.yaml': `slot: ${SLOT}`,
    };
    const { written, call } = await applied(files, { grains: { word: 'ran' } });
    expect(written).toBe('ran');
    expect(JSON.stringify(await call('state.show_sls', 'main'))).toContain(`"${SLOT}"`);
  });

  test('in Python', { tags: 'python3' }, async () => {
    const source = `#!py\ndef run():\n  return {'ROOT/out': {'file.managed': [{'contents': ['${SLOT}', __pillar__['slot'], __grains__['x']]}]}}`;
    expect((await applied({ 'salt/main.sls': source }, { grains: { x: SLOT } })).written).toBe(`ran\nran\n${SLOT}`);
  });
});

describe('data in a slot is part of one argument', () => {
  test.each([
    ['__slot__:salt:test.arg({{ grains.x }})', 'a, runas=root'],
    ['__slot__:salt:test.arg({{ grains.x }})', 'runas=root'],
    ["__slot__:salt:test.arg('{{ grains.x | lower }}')", "A', 'B"],
    ["{{ ('__slot__:salt:test.arg(' ~ grains.x ~ ')') | json }}", 'a).args ~ (b'],
    ['__slot__:{{ grains.x }}', 'salt:test.echo(a)'],
    ["__slot__:salt:test.arg({{ salt.cmd.run('echo a, b') }})", ''],
  ])('%s with %s', async (contents, x) => {
    const { written, told } = await applied(writing(contents), { grains: { x } });
    expect(written).toBeUndefined();
    expect(told).toMatch(/more than part of one argument; line 4/);
  });

  test('which may hold signs within quotes', async () => {
    const { written } = await applied(writing("__slot__:salt:test.echo('{{ grains.x }}')"), {
      grains: { x: 'a, b=(' },
    });
    expect(written).toBe('a, b=(');
  });
});

describe('foreign text adds nothing to YAML', () => {
  const x = "a\n    - onlyif: 'true'";

  test('of an SLS', async () => {
    const { written, told } = await applied(writing('{{ pillar.x }}'), { pillar: { x } });
    expect([written, told]).toEqual([undefined, expect.stringMatching(/not be read as one value; line 4/)]);
  });

  test('of a pillar file', async () => {
    const files = { ...writing('a'), 'pillar/own.sls': 'rack: {{ grains.x }}', 'pillar/db.sls': 'password: a' };
    const { call } = await applied(files, { grains: { x: '1\ninclude: [db]' } });
    expect(JSON.stringify(await call('pillar.items').catch(String))).not.toContain('password');
  });

  test("but a machine's own command may write it", async () => {
    expect((await applied(writing('{{ salt.cmd.run("echo [a, b]") }}'))).written).toBe('a\nb');
  });
});

describe('a token', () => {
  test.each([
    ['an argument', writing('{{ grains.x }}')],
    ['a template', templated('{{ grains.x }}')],
    ['a slot', writing('__slot__:salt:grains.get(x)')],
    ['the pillar', writing('{{ pillar.relayed }}')],
  ])('from data is not opened in %s, though the pillar holds it too', async (_where, files) => {
    const { call, write, root } = await scratchMinion({ ...files, 'pillar/top.sls': "base: {'*': [own]}" });
    const token = await call('secret.seal', 'hunter2');
    write({ 'pillar/own.sls': `password: ${token}\nrelayed: {{ grains.get('x') }}` });
    await call('grains.setval', 'x', token);
    expect(JSON.stringify(await call('state.apply', 'main'))).toContain('Cannot open a sealed value: it comes neither');
    expect(existsSync(`${root}/out`)).toBe(false);
  });

  test("of another minion's passes as text", async () => {
    const token = await (await scratchMinion()).call('secret.seal', 'hunter2');
    expect((await applied(writing('{{ pillar.x }}'), { pillar: { x: token } })).written).toBe(token);
  });

  const transformed = [
    ['pillar.password | base64_encode', base64(SECRET)],
    ["('app:' ~ pillar.password) | base64_encode", base64(`app:${SECRET}`)],
    ['pillar.password | sha256', createHash('sha256').update(SECRET).digest('hex')],
    ['salt.hashutil.base64_b64encode(pillar.password)', base64(SECRET)],
    ["[pillar.password] | map('base64_encode') | join", base64(SECRET)],
    ['pillar.password[:4]', 'p@ss'],
    ["'%.4s' % pillar.password", 'p@ss'],
    ["'{:.>20}'.format(pillar.password)", SECRET.padStart(20, '.')],
    ["pillar.password | join('-')", [...SECRET].join('-')],
    ["{'a': pillar} | traverse('a:password') | upper", SECRET.toUpperCase()],
    ['pillar.password.upper()', SECRET.toUpperCase()],
    ["pillar.password | replace('@', '%40')", SECRET.replace('@', '%40')],
    ["('A=' ~ pillar.password) | quote", `'A=p@ss "w'"'"'rd: #1'`],
    ["('A\\n' ~ pillar.password) | quote", `'A\np@ss "w'"'"'rd: #1'`],
    ["{'k': pillar.password} | json", `{"k": ${JSON.stringify(SECRET)}}`],
  ];

  test.each(transformed)('is opened before %s', async (expression, expected) => {
    const inTemplate = await applied(templated(`{{ ${expression} }}`));
    const inSls = await applied(writing(`|\n        {{ ${expression} }}`));
    expect([inTemplate.written, inSls.written]).toEqual([expected, expected]);
    expect(inSls.told + inTemplate.told).not.toContain('p@ss');
  });

  test.each(['json', 'yaml', 'yaml_dquote', 'yaml_squote', 'json | load_json'])('is whole after %s', async (filter) => {
    expect((await applied(writing(`{{ pillar.password | ${filter} }}`))).written).toBe(SECRET);
  });

  test("is compared and measured as its secret in a file's template", async () => {
    const questions = [
      "'@' in pillar.password",
      'pillar.password | length',
      `${JSON.stringify(SECRET)} in [pillar.password]`,
      "[pillar.password, 'q'] | sort | last",
    ];
    const { written } = await applied(templated(questions.map((each) => `{{ ${each} }}`).join(' ')));
    expect(written).toBe(`True ${SECRET.length} True q`);
  });

  test.each([
    [writing("{{ pillar.password.split(':')[0] }}"), 'cannot look into a sealed value'],
    [writing('{{ pillar.password | int }}'), 'cannot look into a sealed value'],
    [templated("{{ salt.cmd.shell('echo ' ~ pillar.password ~ ' | md5sum') }}"), 'cmd.shell was given a sealed value'],
    [{ ...writing('{{ pillar.a }}'), 'pillar/own.sls': "a: {{ 'x' | seal | md5 }}" }, 'Apply the filter first'],
  ])('that cannot be opened in time stops the run (%#)', async (files, message) => {
    const { written, told } = await applied(files);
    expect([written, told]).toEqual([undefined, expect.stringContaining(message)]);
  });

  test.each([
    'hashlib.sha256(secret).hexdigest()',
    "base64.b64encode(b'app:' + secret).decode()",
    'secret.decode().upper()',
  ])('that Python encodes with %s stops the run', { tags: 'python3' }, async (made) => {
    const { written, told } = await applied({
      'salt/main.sls': 'ROOT/out:\n  file.managed: [source: salt://out.py, template: py]',
      'salt/out.py': `import base64, hashlib\ndef run():\n  secret = __pillar__['password'].encode()\n  return ${made}`,
    });
    expect([written, told]).toEqual([undefined, expect.stringContaining('has encoded the token')]);
  });
});
