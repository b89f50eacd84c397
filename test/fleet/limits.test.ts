import { expect, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';

const STACK_TRACE = /^\s+at .*:\d+:\d+/m;

const aliasBomb = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('');
const doubled = (step) => `{% set n = namespace(v='x') %}{% for i in range(300) %}{% set n.v = ${step} %}{% endfor %}`;

/** Each file's name, its text, and the cause that its refusal gives. */
const EXCESSES = [
  ['loop', '{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}', /limit/],
  ['growing', '{% set all = [1] %}{% for each in all %}{% do all.append(1) %}{% endfor %}', /limit/],
  ['macro', '{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}', /limit|recursion/],
  ['including', '{% include "including.sls" %}', /limit|recursion/],
  ['importing', '{% import_yaml "importing.sls" as again %}', /limit|recursion/],
  ['rendering', '{{ salt["slsutil.renderer"]("ROOT/salt/rendering.sls") }}', /limit|recursion|itself/],
  ['text', doubled('n.v ~ n.v'), /limit/],
  ['shared', `${doubled('[n.v, n.v]')}{{ n.v | json }}`, /limit/],
  ['power', '{{ 9 ** 99999999 }}', /limit/],
  ['brackets', `{{ ${'('.repeat(5000)}1${')'.repeat(5000)} }}`, /limit|nested/],
  ['aliases', `a0: &a0 word\n${aliasBomb}`, /Aliases add more than/],
  ['deep', `a: ${'['.repeat(5000)}${']'.repeat(5000)}`, /256/],
  ['deepjson', `#!json\n${'['.repeat(5000)}${']'.repeat(5000)}`, /256/],
  ['long', `# ${'x'.repeat(17 * 2 ** 20)}`, /limit/],
];

const filesUnder = (folder) => Object.fromEntries(EXCESSES.map(([name, text]) => [`${folder}/${name}.sls`, text]));

test('an SLS past a limit is refused by name, and the minion lives on', async () => {
  const fleet = await scratchFleet({ minions: ['web1'], files: filesUnder('salt') });
  for (const [name, , cause] of EXCESSES) {
    const { status, stdout } = await fleet.salt('web1', 'state.apply', name);
    expect(status, name).toBe(1);
    expect(stdout, name).toContain(`Rendering SLS 'base:${name}' failed`);
    expect(stdout, name).toMatch(cause);
    expect(stdout, name).not.toMatch(STACK_TRACE);
    expect(stdout.length, name).toBeLessThan(5000);
  }
  expect(await fleet.ask('web1', 'test.ping')).toEqual({ web1: true });
}, 300_000);

test('a pillar file past a limit is refused by name, and the master lives on', async () => {
  const files = { ...filesUnder('salt'), ...filesUnder('pillar'), 'pillar/good.sls': 'a: 1' };
  const fleet = await scratchFleet({ minions: ['web1'], files });
  const { seen } = fleet.daemons.master;
  const pillarFrom = async (name) => {
    fleet.write({ 'pillar/top.sls': `base: {'*': [${name}]}` });
    return (await fleet.ask('web1', 'pillar.items')).web1;
  };
  for (const [name, , cause] of EXCESSES) {
    const refusal = `Rendering SLS '${name}' failed`;
    expect(await pillarFrom(name), name).toEqual({ _errors: [expect.stringContaining(refusal)] });
    await eventually(() => seen.stderr.includes(refusal));
    expect(seen.stderr.slice(seen.stderr.indexOf(refusal)), name).toMatch(cause);
  }
  expect(seen.stderr).not.toMatch(STACK_TRACE);
  expect(await pillarFrom('good')).toEqual({ a: 1 });
}, 300_000);

const NAMES = ['__proto__', 'constructor', 'process', 'toString', 'hasOwnProperty'];
const ENTRIES = NAMES.map((name) => `${name}: v-${name}`).join(', ');
const AS_DATA = Object.fromEntries(NAMES.map((name) => [name, `v-${name}`]));

test("JavaScript's names are ordinary keys in pillar, grains, targets and every outputter", async () => {
  const files = {
    'web1/grains': `{${ENTRIES}}`,
    'pillar/top.sls': "base: {'*': [constructor]}",
    'pillar/constructor.sls': `{${ENTRIES}}`,
  };
  const fleet = await scratchFleet({ minions: ['web1', 'constructor'], files });
  expect(await fleet.ask('-G', '__proto__:v-*', 'grains.item', ...NAMES)).toEqual({ web1: AS_DATA });
  expect(await fleet.ask('-I', 'constructor:v-*', 'pillar.items')).toEqual({ web1: AS_DATA, constructor: AS_DATA });
  expect(await fleet.ask('constructor', 'grains.get', 'constructor', 'none')).toEqual({ constructor: 'none' });
  const keywords = NAMES.slice(1).map((name) => `${name}=1`);
  expect(Object.keys((await fleet.ask('web1', 'test.kwarg', ...keywords)).web1)).toEqual(
    expect.arrayContaining(NAMES.slice(1)),
  );
  expect(await fleet.ask('web1', 'iptables.build_rule', 'constructor=a')).toEqual({ web1: '--constructor a' });
  for (const outputter of ['nested', 'json', 'yaml', 'txt', 'raw', 'pprint', 'highstate']) {
    const { stdout } = await fleet.salt(`--out=${outputter}`, 'web1', 'pillar.items');
    for (const name of NAMES) expect(stdout, outputter).toMatch(new RegExp(`${name}\\W+v-${name}`));
  }
});

test("JavaScript's names are ordinary IDs, arguments, context, env and changes, and no attributes", async () => {
  const owners = [
    "''",
    '[]',
    '{}',
    '1',
    'none',
    'range(1)',
    'range',
    'namespace()',
    'grains',
    'loop',
    'salt.test.ping',
  ];
  const files = {
    'salt/names.j2': `${NAMES.map((name) => `{{ ${name} }}`).join(' ')}`,
    'salt/reach.j2': `{% for name in ${JSON.stringify(NAMES)} %}{% for owner in [${owners}] %}{{ owner[name] | default('') }}{{ owner | attr(name) | default('') }}{% endfor %}{% endfor %}${NAMES.map((name) => `{{ ${name} | default('') }}`).join('')}nothing`,
    'salt/names.sls': `
ROOT/context: {file.managed: [source: 'salt://names.j2', template: jinja, context: {${ENTRIES}}]}
ROOT/reach: {file.managed: [source: 'salt://reach.j2', template: jinja]}
ROOT/data: {file.serialize: [serializer: json, dataset: {${ENTRIES}}]}
process: {cmd.run: [name: printenv ${NAMES.join(' ')}, env: {${ENTRIES}}]}
constructor: {test.configurable_test_state: [changes: true, toString: 1, require: [toString]]}
toString: {cmd.run: [name: 'echo changed=yes __proto__=a constructor=b', stateful: true]}
`,
  };
  const fleet = await scratchFleet({ minions: ['web1'], files });
  const results = Object.values((await fleet.ask('web1', 'state.apply', 'names')).web1);
  const resultOf = (id) => results.find(({ __id__ }) => __id__ === id);
  expect(results.filter(({ result }) => !result)).toEqual([]);
  expect(fleet.read('context')).toBe(Object.values(AS_DATA).join(' '));
  expect(fleet.read('reach')).toBe('nothing');
  expect(JSON.parse(fleet.read('data'))).toEqual(AS_DATA);
  expect(resultOf('process').changes.stdout).toBe(Object.values(AS_DATA).join('\n'));
  expect(resultOf('constructor').warnings.join()).toContain('no argument "toString"');
  expect(Object.entries(resultOf('toString').changes)).toEqual(
    expect.arrayContaining([
      ['__proto__', 'a'],
      ['constructor', 'b'],
    ]),
  );
});
