/** @module-tag python3 */
import { expect, test } from 'vitest';
import { syncedMinion } from './scratch-python.ts';

const EVALUATE = `import salt
def value(code):
  try:
    return repr(eval(code))
  except Exception as error:
    return type(error).__name__
`;

const VALUES = [
  [
    'utils.dictupdate.merge({"a": [1], "b": {"c": 1}}, {"a": [1, 2], "b": {"d": 2}}, merge_lists=True)',
    "{'a': [1, 2], 'b': {'c': 1, 'd': 2}}",
  ],
  ['utils.dictupdate.merge({"b": {"c": 1}}, {"b": {"d": 2}}, "overwrite")', "{'b': {'d': 2}}"],
  ['utils.dictupdate.merge({}, {}, "deep")', 'SaltInvocationError'],
  ['utils.dictupdate.append_dict_key_value({"a": 1}, "a:b", 2)', "{'a': {'b': [2]}}"],
  ['utils.data.traverse_dict_and_list({"a": [{"b": {443: "x"}}]}, "a:b:443")', "'x'"],
  ['utils.data.repack_dictlist([{"a": 1}, "b"])', "{'a': 1, 'b': None}"],
  ['utils.data.decode({b"a": (b"b",)})', "{'a': ['b']}"],
  [
    'utils.dictdiffer.deep_diff({"a": {"b": 1, "c": 1}}, {"a": {"b": 2, "c": 1}})',
    "{'old': {'a': {'b': 1}}, 'new': {'a': {'b': 2}}}",
  ],
  ['utils.versions.version_cmp("0.2-1", "0.2.0")', '-1'],
  ['utils.versions.compare("1.10", ">", "1.9")', 'True'],
  ['utils.versions.Version("1.0rc1") < salt.utils.versions.Version("1")', 'True'],
  ['utils.yaml.safe_dump({"z": [1], "a": 1.0}, default_flow_style=False)', "'a: 1.0\\nz:\\n- 1\\n'"],
  ['utils.yaml.safe_dump(salt.utils.odict.OrderedDict(z=1, a=2))', "'{z: 1, a: 2}\\n'"],
  ['utils.yaml.safe_load("z: 0644\\na: on")', "{'z': 644, 'a': True}"],
  ['utils.yaml.safe_load("a: [")', 'YAMLError'],
  ['serializers.yaml.deserialize("0644")', '420'],
  ['serializers.json.deserialize("{")', 'DeserializationError'],
  ['utils.validate.net.netmask("255.0.255.0")', 'False'],
  ['utils.network.in_subnet("10.0.0.0/8", ["::1", "10.1.1.1"])', 'True'],
  ['utils.templates.render_jinja_tmpl("#!/bin/sh\\n{{ a }}\\n", {"a": 1})', "'#!/bin/sh\\n1\\n'"],
  ['ext.six.moves.urllib.parse.quote("a b")', "'a%20b'"],
  ['client.Caller().cmd("test.echo", "a")', "'a'"],
  ['loader.matchers({"id": "web1"})["compound_match.match"]("web* and G@kernel:Linux")', 'True'],
  ['loader.matchers({"id": "web1"})["glob_match.match"]("minion1")', 'False'],
  ['loader.matchers({"grains": {"kernel": "Other"}})["grain_match.match"]("kernel:Linux")', 'SaltInvocationError'],
  [
    'returners.get_returner_options("chat", {"ret_config": "night"}, {"to": "to", "as": "from"}, __salt__=__salt__)',
    "{'to': 'pager', 'as': 'salt'}",
  ],
  ['returners.get_returner_options("chat", {}, {"port": "port"}, __salt__=__salt__).get("port", 25)', '25'],
  ['modules.cmdmod._run_quiet("echo $HOME")', "'$HOME'"],
  ['modules.nothing.at_all()', 'CommandExecutionError'],
  ['modules.file.HASHES', 'AttributeError'],
];

test("the stand-in gives Salt's values", async () => {
  const settings = { 'chat.to': 'team', chat: { from: 'salt' }, 'night.chat.to': 'pager' };
  const { call } = await syncedMinion({ '_modules/own.py': EVALUATE }, settings);
  const found = [];
  for (const [code] of VALUES) found.push([code, await call('own.value', `salt.${code}`)]);
  expect(found).toEqual(VALUES);
});

test('a replacement reaches the original through salt.modules and salt.states', async () => {
  const { call, state } = await syncedMinion({
    '_modules/test.py': 'import salt.modules.test\ndef echo(text):\n  return salt.modules.test.echo(text) + "!"\n',
    '_states/test.py':
      'from salt.states import test\ndef nop(name):\n  return dict(test.nop(name), changes={"a": 1})\n',
  });
  expect(await call('test.echo', 'a')).toBe('a!');
  expect(await state('test.nop', { name: 'a' })).toMatchObject({ comment: 'Success!', changes: { a: 1 } });
});

test('depends takes a function away, and memoize calls it once', async () => {
  const { call } = await syncedMinion({
    '_modules/own.py': `import json
from salt.utils.decorators import depends, memoize
seen = []
@memoize
def _note(value): seen.append(value)
@depends("json")
def there(): return [_note([1]), _note([1])] and seen
@depends("absent")
def gone(): pass
@depends(False, fallback_function=lambda: "other")
def replaced(): pass
`,
  });
  expect(await call('sys.list_functions', 'own')).toEqual(['own.replaced', 'own.there']);
  expect([await call('own.there'), await call('own.replaced')]).toEqual([[[1]], 'other']);
});
