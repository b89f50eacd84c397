import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { saltern, verdictsIn } from './saltern.ts';

const SITE = {
  'salt/top.sls': "base: {'*': [app]}\n",
  'salt/app/init.sls': "{{ pillar.get('name', 'none') }}: test.nop\n",
  'salt/app/a.salt-test.yml': 'one:\n  minion: [x, y]\n  expect: {states: [app], no_states: [unknown: salt.minion]}\n',
  'salt/alerts.test.yml': 'rule_files: []\n',
  'pillar/top.sls': "base: {'*': [app]}\n",
  'pillar/app.sls': 'name: app\n',
  'tests/b.salt-test.yaml': 'two: {expect: {states: [app]}}\n',
  'etc/minion': 'file_client: local\nfile_roots: {base: [ROOT/salt]}\npillar_roots: {base: [ROOT/pillar]}\n',
};
const [ONE, ALL] = [
  { 'one (x)': 'ok', 'one (y)': 'ok' },
  { 'one (x)': 'ok', 'one (y)': 'ok', two: 'ok' },
];

test.each([
  ['.', [], ALL],
  ['salt/app', [], ONE],
  ['.', ['-c', 'etc', 'tests'], { two: 'ok' }],
  ['.', ['--file-root', 'salt', '--pillar-root', 'pillar', '-k', '(y)'], { 'one (y)': 'ok' }],
])('in %s, %j finds the roots and the tests', (folder, args, verdicts) => {
  const { status, stdout } = saltern(join(scratchFolder(SITE), folder), 'test', ...args);
  expect([status, verdictsIn(stdout)]).toEqual([0, verdicts]);
});

test.each([
  [['-k', 'one', '-k', 'three'], 'No test has "three" in its name'],
  [['tests', 'pillar'], 'There is no file called *.salt-test.yml in pillar'],
  [['salt/alerts.test.yml'], 'salt/alerts.test.yml:1: The test "rule_files" must be a mapping, with at least "expect"'],
])('%j runs nothing, and the report says so', (args, message) => {
  const root = scratchFolder(SITE);
  const run = saltern(root, 'test', '--junit', 'out.xml', ...args);
  expect(run).toEqual({ status: 2, stdout: '', stderr: `saltern test: ${message}\n` });
  expect(readFileSync(join(root, 'out.xml'), 'utf8')).toContain('<failure ');
});

test("the master's own external pillar runs only if it cannot reach the machine, and can be answered", () => {
  const root = scratchFolder({
    ...SITE,
    'etc/master': 'extension_modules: ROOT/ext\next_pillar: [dc: north, ca: {}]\n',
    'ext/pillar/dc.py': "def ext_pillar(minion_id, pillar, name):\n    return {'dc': name}\n",
    'ext/pillar/ca.py': "open('ROOT/issued', 'w')\ndef ext_pillar(minion_id, pillar):\n    return {}\n",
    'tests/b.salt-test.yaml':
      'asks: {expect: {compiles: true}}\n' +
      'told: {answers: {ext_pillar.ca: {cert: x}}, expect: {pillar: {dc: north, cert: x}}}\n',
  });
  const { stdout } = saltern(root, 'test', '-c', 'etc', '--file-root', 'salt', '--pillar-root', 'pillar', 'tests');
  expect(verdictsIn(stdout)).toEqual({
    asks: expect.stringContaining('ext_pillar.ca of _pillar/ca.py cannot be'),
    told: 'ok',
  });
  expect(existsSync(join(root, 'issued'))).toBe(false);
});

test.each(['cmd_json', 'cmd_yaml'])('the command of %s is not run, and can be answered', (kind) => {
  const root = scratchFolder({
    ...SITE,
    'etc/master': `ext_pillar: [${kind}: 'touch ROOT/ran; echo {}']\n`,
    'tests/b.salt-test.yaml':
      'asks: {expect: {no_pillar: name}}\n' +
      `told: {answers: {ext_pillar.${kind}: {rack: 4}}, expect: {pillar: {rack: 4}}}\n`,
  });
  const { stdout } = saltern(root, 'test', '-c', 'etc', '--file-root', 'salt', '--pillar-root', 'pillar', 'tests');
  expect(verdictsIn(stdout)).toEqual({
    asks: expect.stringMatching(`ext_pillar.${kind} cannot be .* Say what it returns under "answers"`),
    told: 'ok',
  });
  expect(existsSync(join(root, 'ran'))).toBe(false);
});

test('a test that is not selected still shows that a computed name can be there', () => {
  const root = scratchFolder({
    ...SITE,
    'salt/app/init.sls': 'for-{{ grains.id }}: test.nop\n',
    'tests/b.salt-test.yaml':
      'lacks: {minion: x, expect: {no_states: for-y}}\nother: {minion: y, expect: {compiles: true}}\n',
  });
  expect(verdictsIn(saltern(root, 'test', '-k', 'lacks').stdout)).toEqual({ lacks: 'ok' });
});

test.each(['salt', 'pillar'])('a node group in the top file of %s needs a config', (folder) => {
  const root = scratchFolder({ ...SITE, [`${folder}/top.sls`]: "base: {'*': [app], 'N@web': [other]}\n" });
  expect(verdictsIn(saltern(root, 'test', 'tests').stdout).two).toContain('names node groups. Give -c');
});

test('check does not take a test file for part of the tree', () => {
  const { status, stdout } = saltern(scratchFolder(SITE), 'check', '--file-root', 'salt', '--strict', '--undecided');
  expect([status, stdout.includes('salt-test')]).toEqual([0, false]);
});
