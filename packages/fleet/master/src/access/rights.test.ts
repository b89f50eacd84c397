import type { Call } from '@saltern/client';
import { parseYaml } from '@saltern/codecs';
import { parseFunctionArguments } from '@saltern/jobs';
import { parseTarget } from '@saltern/targeting';
import { type LooseRecord, type Mapping, mapping } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AccessList } from './access-list.ts';
import { Rights, type TargetMatcher } from './rights.ts';
import { eventFilter } from './visibility.ts';

const FLEET = ['db1', 'web1', 'web2'];

const matcher: TargetMatcher = {
  includes: ({ target, targetType }, id) =>
    parseTarget(target, targetType).matches({ id, grains: mapping({ role: id.slice(0, -1) }), pillar: mapping() }),
  resolve: (targeting) => ({ minions: FLEET.filter((id) => matcher.includes(targeting, id)), missing: [] }),
};

function listOf(yaml: string, starAdds = false, warnings: string[] = []): AccessList {
  return new AccessList(parseYaml(yaml) as Mapping, { name: 'a list', starAdds, warn: (text) => warnings.push(text) });
}

const rightsOf = (entries: string): Rights => new Rights(listOf(`u: ${entries}`).grantOf('u', []).rules, matcher);

function callOf(line: string): Call {
  const [fun = '', ...words] = line.split(' ');
  return { fun, ...parseFunctionArguments(fun, words) };
}

test.each<[string, string, string[], boolean]>([
  ['[test.*]', 'test.ping', FLEET, true],
  ['[test.*]', 'cmd.test', FLEET, false],
  ['[cmd.run]', 'cmd.run_all', FLEET, false],
  ['[cmd.run$]', 'cmd.run', FLEET, true],
  ['[cmd.run.*]', 'cmd.run_all', FLEET, true],
  ['[pkg]', 'pkg.install', FLEET, true],
  ['[pkg.]', 'pkg.install', FLEET, true],
  ['[pkg]', 'pkgrepo.managed', FLEET, false],
  ["['@runner', '@test']", 'test.ping', FLEET, false],
  ['[web*: [cmd.run]]', 'cmd.run', ['web1', 'web2'], true],
  ['[web*: [cmd.run]]', 'cmd.run', FLEET, false],
  ['[web*: cmd.run, db*: cmd.run]', 'cmd.run', FLEET, true],
  ['[web*: cmd.run, db*: test.ping]', 'cmd.run', FLEET, false],
  ['[G@role:web and not web2: [.*]]', 'cmd.run', ['web1'], true],
  ['[G@role:web and not web2: [.*]]', 'cmd.run', ['web2'], false],
  ['[web*: [cmd.run]]', 'cmd.run', [], true],
  ['[web*: [cmd.run]]', 'test.ping', [], false],
  ["['*': [a.b: {args: [x, null, '\\d+$']}]]", 'a.b x any 12', FLEET, true],
  ["['*': [a.b: {args: [x, null, '\\d+$']}]]", 'a.b x any 12 more', FLEET, false],
  ["['*': [a.b: {args: [ls]}]]", 'a.b ls;reboot', FLEET, false],
  ["['*': [a.b: {args: [ls|id]}]]", 'a.b ls;id', FLEET, false],
  ["['*': [a.b: {args: [ls]}]]", 'a.b ls env=x', FLEET, false],
  ["['*': [a.b: {args: []}]]", 'a.b x', FLEET, false],
  ["['*': [a.b: {args: [x, null, '\\d+$']}]]", 'a.b x any 12;id', FLEET, false],
  ["['*': [a.b: {args: [x, null]}]]", 'a.b x', FLEET, false],
  ["['*': [a.b: {args: [x]}]]", 'a.b name=x', FLEET, false],
  ["['*': [a.b: {kwargs: {test: true}}]]", 'a.b any test=True', FLEET, true],
  ["['*': [a.b: {kwargs: {test: true}}]]", 'a.b test=True other=1', FLEET, false],
  ["['*': [a.b: {kwargs: {test: true, other: null}}]]", 'a.b test=True other=1', FLEET, true],
  ["['*': [a.b: {kwargs: {test: true}}]]", 'a.b test=False', FLEET, false],
  ["['*': [a.b: {kwargs: {test: true}}]]", 'a.b', FLEET, false],
  ["['*': [a.b: [{args: [x]}, {args: [y]}]]]", 'a.b y', FLEET, true],
])('%s for %s on %j: %s', (entries, line, minions, expected) => {
  expect(rightsOf(entries).mayRun(callOf(line), minions)).toBe(expected);
});

test.each<[string, Partial<Call>]>([
  ['a keyword in bytes', { kwargs: mapping({ test: true }).set(Buffer.from('test'), false) }],
  ['a marked mapping', { args: [mapping({ __kwarg__: true }), 'x'] }],
  ['a mapping that is marked in bytes', { args: [new Map([[Buffer.from('__kwarg__'), true]]), 'x'] }],
  ['a keyword as a positional text', { args: ['a=b', 'x'] }],
  ['positional bytes', { args: [Buffer.from('a=b'), 'x'] }],
])('%s, which a Salt minion reads otherwise, fits no condition', (_what, changed) => {
  const call = { ...callOf('a.b any x test=True'), ...changed };
  const rights = rightsOf("['*': [a.b: {args: [null, x], kwargs: {test: true}}]]");
  expect([rights.mayRun(callOf('a.b any x test=True'), FLEET), rights.mayRun(call, FLEET)]).toEqual([true, false]);
  expect(rightsOf('[a.b]').mayRun(call, FLEET)).toBe(true);
});

test('a job is allowed exactly when it is allowed on each of its minions', () => {
  const entry = fc.tuple(
    fc.constantFrom('web*', 'db1', 'G@role:db', 'not web1', 'L@web1,db1'),
    fc.constantFrom('a.b', 'c.d'),
  );
  const holds = fc.property(fc.array(entry), fc.subarray(FLEET, { minLength: 1 }), (entries, minions) => {
    const rights = rightsOf(JSON.stringify(entries.map(([target, fun]) => ({ [target]: [fun] }))));
    return rights.mayRun(callOf('a.b'), minions) === minions.every((one) => rights.mayRun(callOf('a.b'), [one]));
  });
  fc.assert(holds, { seed: 3 });
});

test.each<[string, 'runner' | 'wheel', string, boolean]>([
  ['[.*]', 'runner', 'jobs.active', false],
  ["['*': [.*]]", 'wheel', 'key.delete', false],
  ["['@runner']", 'runner', 'jobs.active', true],
  ["['@runners']", 'wheel', 'key.delete', false],
  ["['@jobs']", 'runner', 'jobs.active', true],
  ["['@job']", 'runner', 'jobs.active', false],
  ["['@key': [list.*]]", 'wheel', 'key.list_all', true],
  ["['@key': [gen]]", 'wheel', 'key.gen_accept', false],
  ["['@key': [list]]", 'wheel', 'key.delete', false],
  ["['@wheel': [key.accept$: {kwargs: {match: web.}}]]", 'wheel', 'key.accept match=web1', true],
  ["['@wheel': [key.accept$: {kwargs: {match: web}}]]", 'wheel', 'key.accept match=db1', false],
])('%s for the %s %s: %s', (entries, kind, line, expected) => {
  expect(rightsOf(entries).mayCall(kind, callOf(line))).toBe(expected);
});

test.each<[string, string, boolean]>([
  ['[test.ping]', 'deploy', false],
  ['[web*: .*]', 'deploy', false],
  ["['@jobs']", 'deploy', false],
  ["['@hook']", 'deploy', true],
  ["['@hook': [ci/.*]]", 'ci/build', true],
  ["['@hook': [ci]]", 'ci/build', false],
  ["['@runner']", 'deploy', true],
  ['[.*]', 'deploy', true],
])('%s may send the webhook %s: %s', (entries, path, expected) => {
  expect(rightsOf(entries).maySendHook(path)).toBe(expected);
});

test.each(["'('", "{'*': [a.b: {arg: [x]}]}", "{'*': [a.b: x]}", '{a: [.*], b: [.*]}', '{N@nosuch: [.*]}', '5'])(
  'the broken entry %s grants nothing, and is reported',
  (entry) => {
    const warnings: string[] = [];
    expect(listOf(`u: [${entry}, test.ping]`, false, warnings).grantOf('u', []).perms).toEqual(['test.ping']);
    expect(warnings).toEqual([expect.stringContaining("An entry for 'u' in a list is broken")]);
  },
);

test.each<[string, string[], boolean, string[]]>([
  ['kim', [], false, ['own']],
  ['kim', ['ops'], false, ['group', 'own']],
  ['kim', [], true, ['all', 'own']],
  ['kimberly', [], false, ['all']],
  ['admin_2', [], false, ['pattern']],
  ['.*', [], false, ['all']],
  ['ops%', [], false, ['all']],
])('the user %s in %j gets, where * adds is %s, %j', (user, groups, starAdds, perms) => {
  const list = listOf("{kim: [own], ops%: [group], 'root|admin_.*': [pattern], '*': [all]}", starAdds);
  expect(list.grantOf(user, groups).perms).toEqual(perms);
});

const ownReturn = { user: 'u', fun: 'test.ping', id: 'web1' };

test.each<[string, string, LooseRecord, boolean]>([
  ['[test.ping]', 'salt/job/1/ret/web1', ownReturn, true],
  ['[test.ping]', 'salt/job/1/ret/web1', { ...ownReturn, user: 'root' }, false],
  ['[test.ping]', 'salt/job/1/ret/web1', { ...ownReturn, fun: ['test.ping', 'pillar.items'] }, false],
  ['[db*: test.ping]', 'salt/job/1/ret/web1', ownReturn, false],
  ["['@jobs']", 'salt/job/1/ret/web1', { ...ownReturn, user: 'root' }, true],
  ['[.*]', 'salt/job/1/ret/web1', { ...ownReturn, user: 'root' }, true],
  ['[.*]', 'salt/run/1/ret', { user: 'root', fun: 'runner.mine.get' }, false],
  ["['@key']", 'salt/wheel/1/ret', { user: 'u', fun: 'wheel.key.accept' }, true],
  ["['@key']", 'salt/key', {}, true],
  ['[test.ping]', 'salt/auth', { id: 'web1' }, false],
  ['[web*: test.ping]', 'salt/minion/web1/start', {}, true],
  ['[web*: test.ping]', 'salt/minion/db1/start', {}, false],
  ['[web*: .*]', 'deploy/done', { id: 'web1' }, true],
  ['[web*: .*]', 'deploy/done', { id: 'db1' }, false],
  ['[web*: .*]', 'salt/netapi/hook/x', {}, false],
  ["['@runner']", 'anything', {}, true],
])('with %s, the event %s %j is shown: %s', (entries, tag, data, expected) => {
  expect(eventFilter('u', rightsOf(entries))({ tag, data: mapping(data) })).toBe(expected);
});

test("a rollout's events that name no user are shown to the user who started it", () => {
  const sees = eventFilter('u', rightsOf('[test.ping]'));
  const tags = ['1/start', '1/new', '1/start', '2/start', '1/done'];
  const shown = tags.map((tag) => sees({ tag: `salt/batch/${tag}`, data: mapping(tag === '1/new' ? ownReturn : {}) }));
  expect(shown).toEqual([false, true, true, false, true]);
});
