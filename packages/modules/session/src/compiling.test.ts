import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../test/support/scratch-minion.ts';

type Results = Record<string, { __id__: string; comment: string; result: boolean; warnings?: string[] }>;

async function apply(files: Record<string, string>): Promise<unknown> {
  const tree = Object.fromEntries(Object.entries(files).map(([path, text]) => [`salt/${path}`, text]));
  return (await (await scratchMinion(tree)).run('state.apply', 'web')).value;
}

const only = (results: unknown): Results[string] => Object.values(results as Results).at(-1) as Results[string];
const ids = (results: unknown): string[] => Object.values(results as Results).map(({ __id__ }) => __id__);

test.each<[string, string, string]>([
  [
    'a requisite',
    'nginx: test.nop\na:\n  test.nop:\n    - require: [ngnix]',
    'web.sls:4: - require: [ngnix]\nDid you mean "nginx"?',
  ],
  ["a requisite's module", 'b: test.nop\na:\n  test.nop:\n    - watch: [file: b]', 'Did you mean "test: b"?'],
])(
  "misspelling %s fails the state in Salt's words, with the line and the fix in a warning",
  async (_what, text, fix) => {
    const { result, comment, warnings } = only(await apply({ 'web.sls': text }));
    expect([result, warnings]).toEqual([false, [expect.stringContaining(fix)]]);
    expect(comment).toMatch(/^The following requisites were not found:\n +\w+:\n +\w+: \w+\n$/);
  },
);

test.each<[string, string, string]>([
  ['a function', 'a:\n  test.nopp: []', 'web.sls:2: test.nopp: []\nDid you mean "test.nop"?'],
  ['a module', 'a: tset.nop', 'web.sls:1: a: tset.nop\nDid you mean "test.nop"?'],
])('misspelling %s fails the state, with the line and the fix', async (_what, text, ending) => {
  const { result, comment } = only(await apply({ 'web.sls': text }));
  expect([result, comment.slice(-ending.length)]).toEqual([false, ending]);
});

test("an unknown argument is named with the template's line, not the rendered one", async () => {
  const text = '{% for id in "ab" %}\n{{ id }}:\n  test.succeed_without_changes:\n    - coment: x\n{% endfor %}';
  expect(only(await apply({ 'web.sls': text })).warnings).toEqual([
    'test.succeed_without_changes has no argument "coment", so it was ignored. Did you mean "comment"?\nweb.sls:4: - coment: x',
  ]);
});

test.each([
  ['- aggregate: True', 'The argument "aggregate" is not supported'],
  ['- name: 8080', 'The name 8080 is not text'],
  ['- use: [nothing]', '"nothing" in use matches no state'],
  ['- require_in: [nothing]', '"nothing" in require_in matches no state'],
  ['- listen: [nothing]', '"nothing" in listen matches no state'],
  ['- require: [{test: b, pkg: c}]', '"pkg: c" in require was ignored'],
  ['- retry: {attemps: 3}', 'Did you mean "attempts"?'],
])('%s is not ignored in silence', async (argument, words) => {
  const { result, warnings } = only(await apply({ 'web.sls': `b: test.nop\na:\n  test.nop:\n    ${argument}` }));
  expect([result, warnings]).toEqual([true, [expect.stringContaining(words)]]);
});

test('a state that has the ID of an `_in` requisite as its name does not wait for itself', async () => {
  const text = 'edit: {test.nop: [name: conf]}\nconf: {test.nop: [require_in: [test: edit]]}';
  expect(ids(await apply({ 'web.sls': text }))).toEqual(['conf', 'edit']);
});

test.each<[string, Record<string, string>, string]>([
  ['an include', { 'web.sls': 'include:\n  - comon', 'common.sls': '' }, 'web.sls:2: - comon\nDid you mean "common"?'],
  ['an SLS name', { 'webb.sls': '' }, `in env 'base'\nDid you mean "webb"?`],
  [
    'a conflict',
    { 'web.sls': 'include: [db]\na: test.nop', 'db.sls': 'a: test.nop' },
    'web.sls:2: a: test.nop\ndb.sls:1: a: test.nop',
  ],
  [
    'no function',
    { 'web.sls': 'a:\n  test:\n    - name: x' },
    "No function declared in state 'test' in SLS 'web'\nweb.sls:2",
  ],
  [
    'an extension',
    { 'web.sls': 'nginx: test.nop\nextend:\n  ngnix:\n    test: []' },
    'web.sls:3: ngnix:\nDid you mean "nginx"?',
  ],
  ['a list', { 'web.sls': '- a' }, 'SLS web does not render to a dictionary'],
])('a fault in %s stops the run', async (_what, files, words) => {
  expect(await apply(files)).toEqual([expect.stringContaining(words)]);
});

test('files that are all empty are a run of no states', async () => {
  expect(await apply({ 'web.sls': 'include:\n{# none #}' })).toEqual({});
});

test('an SLS without states stands for those that it includes', async () => {
  const files = {
    'web.sls': 'include: [db]\nmain:\n  test.nop: [order: 1, require: [sls: db]]',
    'db/init.sls': 'include: [.server]',
    'db/server.sls': 'server: test.nop',
  };
  expect(ids(await apply(files))).toEqual(['server', 'main']);
});

test('require_in does not reach through an SLS without states, so it makes no cycle there', async () => {
  const files = {
    'web.sls': 'include: [db]\nmain:\n  test.nop: [require: [server], require_in: [sls: db]]',
    'db/init.sls': 'include: [.server]',
    'db/server.sls': 'server: test.nop',
  };
  const results = Object.values((await apply(files)) as Results);
  expect(results.map(({ __id__, result, warnings }) => [__id__, result, warnings])).toEqual([
    ['server', true, undefined],
    ['main', true, undefined],
  ]);
});

test('excluding the source of onchanges_in does not set its target free', async () => {
  const text = 'exclude: [id: a]\na:\n  test.nop: [onchanges_in: [b]]\nb: test.nop';
  expect(only(await apply({ 'web.sls': text }))).toMatchObject({ __id__: 'b', result: false });
});

test('what show_sls prints, state.high runs', async () => {
  const minion = await scratchMinion({
    'salt/web.sls': 'z: test.nop\na: test.succeed_without_changes\nextend:\n  a:\n    test: [comment: more]',
  });
  const results = await minion.call('state.high', keywords({ data: await minion.call('state.show_sls', 'web') }));
  expect([ids(results), only(results).comment]).toEqual([['z', 'a'], 'more']);
});

test('state.graph draws each requisite from the earlier state, and keeps names as text', async () => {
  const minion = await scratchMinion({
    'salt/web.sls': `conf:\n  test.nop: [name: 'say "<hi>"', watch_in: [service]]\nservice:\n  test.nop: [require: [pkg: x]]`,
  });
  expect(await minion.call('state.graph', 'web')).toBe(
    [
      'digraph states {',
      '  node [shape=box];',
      String.raw`  s0 [label="conf\ntest.nop\nsay \"<hi>\""];`,
      String.raw`  s1 [label="service\ntest.nop"];`,
      String.raw`  s2 [label="pkg: x\nnot found"];`,
      '  s0 -> s1 [label="watch"];',
      '  s2 -> s1 [label="require"];',
      '}',
    ].join('\n'),
  );
  const mermaid = await minion.call('state.graph', 'web', keywords({ format: 'mermaid' }));
  expect(mermaid).toContain('s0["conf<br>test.nop<br>say #34;#60;hi#62;#34;"]');
  expect(mermaid).toContain('s0 -->|watch| s1');
});

test('an _in requisite with the wrong module only warns when another names that ID rightly', async () => {
  const { call } = await scratchMinion({
    'salt/web.sls': 'c: test.nop\na: {test.nop: [require_in: [test: c]]}\nb: {test.nop: [watch_in: [pkg: c]]}',
  });
  expect(Object.values((await call('state.apply', 'web')) as object)).toMatchObject([
    { __id__: 'a' },
    { __id__: 'c' },
    { __id__: 'b', warnings: [expect.stringMatching(/^"pkg: c" in watch_in matches no state.*"test: c"/s)] },
  ]);
});

test.each([
  [
    'contents: 3006.10',
    ['3006.10 was read as the number 3006.1. Put it in quotes to keep it.\nweb.sls:3: - contents: 3006.10'],
  ],
  ["contents: '3006.10'", undefined],
  ['contents: 3006.0', undefined],
  ['contents: 3006.1', undefined],
])('the warnings for %s', async (argument, expected) => {
  const { call } = await scratchMinion({ 'salt/web.sls': `ROOT/file:\n  file.managed:\n    - ${argument}` });
  expect(Object.values((await call('state.apply', 'web')) as object)[0].warnings).toEqual(expected);
});

test.each([
  ['require', [true, true, false]],
  ['[require_in, watch]', [false, true, true]],
])('disabled_requisites: %s lets those states run', async (disabled, expected) => {
  const { run } = await scratchMinion({
    'etc/minion': `disabled_requisites: ${disabled}`,
    'salt/web.sls': `
broken: {test.fail_without_changes: [require_in: [b]]}
a: {test.nop: [require: [broken]]}
b: test.nop
c: {test.nop: [watch: [broken]]}`,
  });
  const results = Object.values((await run('state.apply', 'web')).value as Results);
  expect(results.slice(1).map(({ result }) => result)).toEqual(expected);
});
