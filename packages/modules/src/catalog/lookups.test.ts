import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../test/support/scratch-minion.ts';

const FILES = {
  'etc/minion': 'my.a: 1\nm: {a: 1}\nl: [1]\ngrains: {m: {g: 1}, role: web}',
  'pillar/top.sls': "base: {'*': [a]}",
  'pillar/a.sls': 'm: {a: 2, p: [1]}\nl: [2, 3]\nmy.c: 3\nrole: db\nn:\nmaster: {late: 1}',
  'salt/app/defaults.yaml': 'a: {b: 1}',
  'salt/app/list.json': '[{{ 1 + 1 }}]',
  'salt/app/map.jinja': "{% set app = {'folder': tpldir, 'role': grains.role} %}",
  'salt/app/files/t.sls': 'z: {{ tpldir }} {{ n | default(0) }}',
};

async function printed(expression: string): Promise<string> {
  const minion = await scratchMinion(FILES);
  return minion.call('slsutil.renderer', keywords({ string: `{{ [${expression}] }}`, default_renderer: 'jinja' }));
}

test.each([
  ["salt.jinja.import_yaml('app/defaults.yaml'), salt.jinja.import_json('app/list.json')", "{'a': {'b': 1}}, [2]"],
  ["salt.jinja.load_map('app/map.jinja', 'app')", "{'folder': 'app', 'role': 'web'}"],
  ["'test.ping' in salt.keys(), 'test.pong' in salt.keys()", 'True, False'],
  ["salt.slsutil.serialize('configparser', {'s': {'a': '1'}})", "'[s]\\na = 1\\n\\n'"],
  ["salt.slsutil.renderer('salt://app/list.json', 'a: 1')", '[2]'],
  ["salt.pillar.get('l', [3, 4], merge=True), salt.pillar.get('l', {'a': 1}, merge=True)", '[3, 4, 2], [2, 3]'],
  ["salt.pillar.get('n', {'a': 1}, merge=True), salt.pillar.get('x', none), salt.pillar.get('x')", "None, None, ''"],
  ["salt.pillar.get('m', {'z': 1, 'p': [0]}, merge=True, merge_nested_lists=True)", "{'z': 1, 'p': [0, 1], 'a': 2}"],
  [
    "salt.pillar.raw('x'), salt.pillar.items('role', 'x'), salt.pillar.obfuscate('l')",
    "{}, {'role': 'db', 'x': ''}, {'l': ['<int>', '<int>']}",
  ],
  ["salt.pillar.filter_by({'web': 1, 'd*': {'a': 1}, 'b': {'b': 1}}, 'role', base='b')", "{'b': 1, 'a': 1}"],
  [
    "salt.config.get('role'), salt.config.get('n', 3), salt.config.get('late'), salt.config.get('x', none)",
    "'web', None, 1, None",
  ],
  [
    "salt.config.get('m', merge='overwrite'), salt.config.get('m', merge='recurse')",
    "{'a': 1}, {'a': 1, 'p': [1], 'g': 1}",
  ],
  ["salt.config.option('my.*', wildcard=True), salt.config.option('x', none)", "{'my.c': 3, 'my.a': 1}, ''"],
  [
    "salt.config.merge('m'), salt.config.merge('l'), salt.config.dot_vals('my')",
    "{'a': 1, 'p': [1]}, [1, 2, 3], {'my.a': 1}",
  ],
  [
    "salt.config.manage_mode(644), salt.config.manage_mode('00755'), salt.config.valid_fileproto('/x')",
    "'0644', '0755', False",
  ],
  [
    "salt.match.glob('z', 'z'), salt.match.list(['minion1']), salt.match.pillar('role|db', '|'), salt.match.compound('( a')",
    'True, True, True, False',
  ],
  [
    "salt.match.filter_by({'x': 1, 'default': 2}), salt.match.filter_by({'m*': {'a': 1}}, merge={'b': 2})",
    "2, {'a': 1, 'b': 2}",
  ],
  ["salt.match.search_by({'w': ['m*'], 'd': ['x']}), salt.match.search_by({'d': ['x']})", "['w'], None"],
  ["salt.match.ifelse('x', 1, True, 2, 3), salt.match.ifelse('x', 1, 3)", '2, 3'],
  ["salt.defaults.get('app'), salt.defaults.get('app:a:b'), salt.defaults.get('x:y', 3)", "{'a': {'b': 1}}, 1, 3"],
  [
    "salt.defaults.merge(none, {'a': 1}, in_place=False), salt.defaults.update({'n': {'l': [1]}}, {'l': [2]})",
    "{'a': 1}, {'n': {'l': [2, 1]}}",
  ],
  ["salt.slsutil.update({'a': {'x': 1}}, {'a': {'y': 1}}, recursive_update=False)", "{'a': {'y': 1}}"],
  [
    "salt.slsutil.serialize('yaml', {'b': 1, 'a': {'c': [1, none]}}), salt.slsutil.serialize('yaml', 'x')",
    "'a:\\n  c: [1, null]\\nb: 1', 'x'",
  ],
  [
    "salt.slsutil.serialize('json', {'b': 1, 'a': 'é'}), salt.slsutil.serialize('json', [1, 2], indent=1)",
    `'{"b": 1, "a": "é"}', '[\\n 1,\\n 2\\n]'`,
  ],
  ["salt.slsutil.deserialize('json', '[1.0]'), salt.slsutil.deserialize('yaml', 'a: yes')", "[1.0], {'a': True}"],
  ["salt.slsutil.renderer('salt://app/files/t.sls', n=3), salt.slsutil.renderer('salt://x')", "{'z': '. 3'}, {}"],
  [
    "salt.slsutil.findup('app/files/t.sls', ['x', 'defaults.yaml']), salt.slsutil.findup('', 'app')",
    "'app/defaults.yaml', 'app'",
  ],
  [
    "salt.slsutil.dir_exists('app/files'), salt.slsutil.file_exists('app'), salt.slsutil.path_exists('../pillar')",
    'True, False, False',
  ],
  [
    "salt.slsutil.banner(12, ' *', '=', '/**', ' */', 'ab', 'one two three', True)",
    "'/**\\n *=========*\\n *         *\\n *    ab   *\\n *         *\\n * one two *\\n * three   *\\n *=========*\\n */\\n'",
  ],
])('%s', async (expression, expected) => {
  expect(await printed(expression)).toBe(`[${expected}]`);
});

test.each([
  ["salt.pillar.keys('x')", 'Pillar key not found: x'],
  ["salt.pillar.keys('l')", 'Pillar value in key l is not a dict'],
  ["salt.defaults.merge(none, {'a': 1})", "Can't perform in-place merge into NoneType"],
  ["salt.slsutil.merge({'a': 1}, [])", 'Cannot update using non-dict types'],
  ["salt.slsutil.findup('app', 'x')", 'not found in path ancestry'],
  ["salt.slsutil.serialize('yaml', 1, indnet=2)", 'indnet'],
  ["salt.match.ifelse('x', 1)", 'odd number of arguments'],
])('%s fails', async (expression, message) => {
  await expect(printed(expression)).rejects.toThrow(message);
});

test('log.* writes at its level', async () => {
  const minion = await scratchMinion();
  expect(await minion.call('log.warning', { a: 1 })).toBe(true);
  expect(minion.logged).toContain("warn: {'a': 1}");
});

test('dnsutil.serial counts up in a grain, also past today', async () => {
  const minion = await scratchMinion();
  expect(await minion.call('dnsutil.serial', 'z')).toMatch(/^20\d{6}01$/);
  await minion.call('grains.setval', 'dnsserial_z', '2999010107');
  expect(await minion.call('dnsutil.serial', 'z', true)).toBe('2999010108');
  expect(await minion.call('grains.get', 'dnsserial_z')).toBe('2999010108');
});

test.each(['{{ grians.id }}', 'a: b: c'])('an error in %s shows that line once', async (line) => {
  const { run } = await scratchMinion({ 'salt/broken': `${line}\n` });
  const { value } = await run('slsutil.renderer', 'salt://broken');
  expect(value.split(line)).toHaveLength(2);
});
