import { describe, expect, test } from 'vitest';
import { renderEnvironment } from '../../../../../test/support/render-environment.ts';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { renderJinja } from '../jinja/render.ts';

async function printed(expression: string): Promise<string> {
  return (await renderJinja({ source: `{{ ${expression} }}`, saltenv: 'base' }, renderEnvironment())).text;
}

const TABLES: Record<string, [expression: string, expected: string][]> = {
  formats: [
    ["{'b': {'x': [1]}, 'a': 'é'} | yaml", '{a: é, b: {x: [1]}}'],
    ["{'b': {'x': [1]}} | yaml(none)", 'b:\n  x: [1]'],
    ["{'b': 1, 'a': 'é'} | json", '{"a": "é", "b": 1}'],
    ["{'b': 1, 'a': 'é<'} | tojson", '{"b": 1, "a": "\\u00e9\\u003c"}'],
    ["{'b': 1, 'a': 2} | tojson(sort_keys=true, separators=(',', ':'))", '{"a":2,"b":1}'],
    ["{'b': 1, 'a': {'z': 1}} | dict_to_sls_yaml_params", '- b: 1\n- a:\n    z: 1'],
    ["[1e20, none, 'é'] | map('yaml_encode') | join(' ')", '1.0e+20 null "\\xE9"'],
    ['"it\'s\\nso" | yaml_squote', "'it''s\n\nso'"],
    [
      "{'r': {'x': 1, 'c': ['<', {'y': 2}]} } | xml",
      '<?xml version="1.0" ?>\n<r x="1">\n <c>&lt;</c>\n <c y="2"/>\n</r>\n',
    ],
    ["{'a': ['b']} | json_encode_dict", "{b'a': [b'b']}"],
    ["{'a': {2: 1.0, 1: 0} } | json_query('[a, constructor]')", '[{2: 1.0, 1: 0}, None]'],
    ["[{'a': 1}, {'constructor': 2}] | json_query('[?constructor]')", "[{'constructor': 2}]"],
  ],
  text: [
    ["['Yes', 'on', 2, 1.5, {'a': 1}] | map('to_bool') | list", '[True, False, True, False, True]'],
    ["[' 5 ', '1_0', '1e3', '0x10', '010', 5.5] | map('to_num') | list", "[5, 10, 1000.0, '0x10', 10, 5]"],
    ["['a=b', 'a b', none, 5] | map('quote') | join(' ')", "a=b 'a b' '' 5"],
    ["['HTTPServerName', 'getHTTP', 'a_B'] | map('to_snake_case') | list", "['http_server_name', 'get_http', 'a_b']"],
    [
      "['1.5K', '1 GiB', '1Z', '1 Mi', 'x'] | map('human_to_bytes') | list",
      '[1536, 1073741824, 1180591620717411303424, 0, 0]',
    ],
    ["'1KB' | human_to_bytes(handle_metric=true)", '1000'],
    ["'a//b' | path_join('/c/', '../d/')", 'a/b/d'],
    ["['+--+', '| a | b |', '| x | 1 |'] | mysql_to_dict('a')", "{'x': {'a': 'x', 'b': 1}}"],
  ],
  patterns: [
    [
      "['ab' | regex_search('b'), 'ab' | regex_match('b'), 'ab' | regex_match('(A)(x)?', true)]",
      "[(), None, ('a', None)]",
    ],
    ["['localhost' | dns_check(80, false, false), 'a' | indent(1, indentfirst=true)]", "['127.0.0.1', ' a']"],
    ["[nothing | yaml, [{'a': nothing}] | yaml]", "['null', '[{a: null}]']"],
    ["['abc' is match('b'), 'abc' is match('A', ignorecase=true), 1 is equalto(1.0)]", '[False, True, True]'],
    ["'xy' | check_whitelist_blacklist(whitelist='x*', blacklist=['(', 'x'])", 'True'],
    ["'xy' | check_whitelist_blacklist(whitelist='x*', blacklist='.y')", 'False'],
  ],
  lists: [
    [
      "[1, 1.0, true, '1', [1], (1,), {'a': 1, 'b': 2}, {'b': 2, 'a': 1}] | unique",
      "[1, '1', [1], (1,), {'a': 1, 'b': 2}]",
    ],
    ["['a', 'z'] | difference('abc')", "['z']"],
    ["[1, 'None', [2, [3]], {'a': 1}] | flatten(1)", "[1, 2, [3], 'a']"],
    ['[1, 2] | compare_lists([1, 2, 3, 3])', "{'new': [3, 3]}"],
    ['[1, 2] | product(repeat=2)', '[(1, 1), (1, 2), (2, 1), (2, 2)]'],
    ['[1, 2] | combinations_with_replacement(2)', '[(1, 1), (1, 2), (2, 2)]'],
    ['[range(40) | combinations(40) | length, range(20) | permutations(21), [] | combinations(0)]', '[1, [], [()]]'],
  ],
  mappings: [
    ["[{'a': none} | traverse('a', 1), {'a': {1: 2} } | traverse(['a', 1])]", '[None, 2]'],
    ["{'a': 1} | compare_dicts({'b': 2})", "{'a': {'new': '', 'old': 1}, 'b': {'old': '', 'new': 2}}"],
    ["{'a': 1} | set_dict_key_value('a:b', 1) | append_dict_key_value('c', 2)", "{'a': {'b': 1}, 'c': [2]}"],
    ["{'a': 1} | to_entries", "[{'key': 'a', 'value': 1}]"],
    ["[{'key': 'a', 'value': 1}, {'Name': 'b', 'Value': 0}] | from_entries", "{'a': 1, 'b': 0}"],
    ['[{} | is_dict, [] | is_dict]', '[True, False]'],
  ],
  'hashes, chance and dates': [
    ["['aG\\nk=' | base64_decode, '/w==' | base64_decode]", "['hi', b'\\xff']"],
    ["'a' | hmac('b', 'YQ==')", 'False'],
    ['5 | seal', 'sealed(5)'],
    ["['a', 'b', 'c', 'd', 'e'] | random_shuffle('seed')", "['b', 'e', 'a', 'c', 'd']"],
    ["range(100) | random_sample(7, 'web01')", '[74, 12, 58, 30, 15, 72, 57]'],
    ["[8 | random_str, 8 | random_hash, '00:50' | gen_mac] | map('length') | list", '[8, 32, 14]'],
    ["'2002/12/25 10:30' | strftime('%a %y %H:%M')", 'Wed 02 10:30'],
    ["1040814000.5 | strftime('%s %f')", '1040814000 500000'],
  ],
  addresses: [
    ["['fe80::1%eth0', '10.0.0.0/255.0.0.0', '01.2.3.4', 5] | ipaddr", "['10.0.0.0/8', 'fe80::1%eth0']"],
    ["['192.0.2.1', '100.64.0.1', 'fd00::1', '2600::1'] | ipaddr('public')", "['100.64.0.1', '2600::1']"],
    ["['10.0.0.1', '::1'] | ipaddr('private, lo')", "['::1']"],
    ["['10.0.0.0/31', 'fd00::/126'] | network_hosts", "[['10.0.0.0', '10.0.0.1'], ['fd00::1', 'fd00::2', 'fd00::3']]"],
    ["'00:50:00:11:22:33' | mac_str_to_bytes", "b'\\x00P\\x00\\x11\"3'"],
    ["'127.0.0.1' | dns_check(80)", '127.0.0.1'],
  ],
};

describe.each(Object.entries(TABLES))('%s', (_family, rows) => {
  test.each(rows)('%s', async (expression, expected) => {
    expect(await printed(expression)).toBe(expected);
  });
});

test.each([
  ['[1] | yaml_encode', 'only works with YAML scalar data'],
  ["{'a': 1, 'b': 2} | xml", 'one root element'],
  ["{'a b': 1} | xml", 'is not a name in XML'],
  ["{} | json_query('[')", 'Invalid jmespath expression'],
  ["5 | regex_replace('5', 'x')", "expected string or bytes-like object, got 'int'"],
  ["'aGk' | base64_decode", 'Incorrect padding'],
  ['[1] | seal', 'seal takes a string or a number'],
  ['[] | min', 'empty sequence'],
  ["{'a': 1} | append_dict_key_value('a', 1)", 'which cannot append'],
  ["'2002-02-30' | strftime", 'Unable to parse'],
  ["'10.0.0.1' | is_ip('privat')", 'no kind of address'],
  ["'fd00::/64' | network_hosts", 'more than 1000000 items'],
  ['range(20) | permutations', 'more than 1000000 items'],
  ['range(20) | product(repeat=9)', 'more than 1000000 items'],
  ['range(99) | combinations(50)', 'more than 1000000 items'],
  ["'/no/such/file' | file_hashsum", 'no such file'],
])('%s is refused', async (expression, expected) => {
  await expect(printed(expression)).rejects.toThrow(expected);
});

test('the filters that look at files', async () => {
  const root = scratchFolder({ 'sub/text': 'größe\n', empty: '', binary: Buffer.from([1, 0, 2]) });
  const paths = `['sub/text', 'empty', 'binary', 'sub', 'absent'] | map('regex_replace', '^', '${root}/')`;
  expect(await printed(`${paths} | map('is_text_file') | list`)).toBe('[True, True, False, False, False]');
  expect(await printed(`${paths} | map('is_bin_file') | list`)).toBe('[False, False, True, False, False]');
  expect(await printed(`'${root}/empty' | is_empty`)).toBe('True');
  expect(await printed(`'${root}/empty' | file_hashsum('md5')`)).toBe('d41d8cd98f00b204e9800998ecf8427e');
  expect(await printed(`'${root}/sub' | list_files`)).toBe(`['${root}/sub', '${root}/sub/text']`);
});
