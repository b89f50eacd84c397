import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { sourceLines } from '@saltern/jobs';
import { toValue } from '@saltern/values';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fileHandlers } from '../../packages/fleet/master/src/file-handlers.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { scratchMinion } from '../support/scratch-minion.ts';
import { configured } from './served.ts';

const DATE = '2026-03-04T05:06:07Z';
const env = { PATH: process.env.PATH, GIT_AUTHOR_DATE: DATE, GIT_COMMITTER_DATE: DATE, GIT_CONFIG_NOSYSTEM: '1' };

/** A work tree with a commit for each subject, all made in one second. */
function repository(commits) {
  const top = scratchFolder();
  const git = (...args) =>
    execFileSync('git', ['-C', top, '-c', 'user.name=Ops', '-c', 'user.email=ops@example.com', ...args], { env })
      .toString()
      .trim();
  function commit(subject, files) {
    writeFiles(top, files);
    git('add', '-A');
    git('commit', '-qm', subject);
  }
  git('init', '-q', '--template=', '-b', 'master');
  for (const each of Object.entries(commits)) commit(...each);
  return { top, git, commit };
}

/** On a busy machine git may take longer than the default allows. */
const PATIENT = { git_blame_timeout: 100 };

const minionOn = (folder, settings = PATIENT) => scratchMinion({}, { file_roots: { base: [folder] }, ...settings });

/** By state name, each place with the subject of its commit. */
const placesIn = (results) =>
  Object.fromEntries(
    Object.values(results).map(({ name, __source__ }) => [
      name,
      __source__ &&
        sourceLines(toValue(__source__))
          .join('; ')
          .replace(/\w{8}, Ops, 2026-03-04: /g, ''),
    ]),
  );

const failures = async (minion, sls = 'web') => placesIn(await minion.call('state.apply', sls));

/** Puts a script in git's place for one test. */
function replaceGit(script) {
  const folder = scratchFolder({ git: `#!/bin/sh\nPATH='${process.env.PATH}'\n${script}\n` });
  chmodSync(join(folder, 'git'), 0o755);
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  return folder;
}

const FAIL = 'test.fail_without_changes';
const state = (id, comment = 'old') => `${id}:\n  ${FAIL}:\n    - comment: ${comment}\n`;
const TWO_COMMITS = {
  First: { 'web.sls': state('a') + state('b') },
  Second: { 'web.sls': state('a') + state('b', 'new') },
};
const BLAMED = { a: 'web.sls:1 (First)', b: 'web.sls:4 (Second)' };
const UNBLAMED = { a: 'web.sls:1', b: 'web.sls:4' };

const site = (changed) => {
  const word = (name) => (changed.includes(name) ? 'new' : 'old');
  return {
    'salt/macros.jinja': `{% macro job(id, note) %}\n{{ id }}:\n  ${FAIL}:\n    - comment: {{ note }}\n{% endmacro %}\n`,
    'salt/base.sls': state('extended'),
    'salt/web.sls': `{% from 'macros.jinja' import job %}
include: [base]
{% for n in [1, 2] %}
loop{{ n }}:
  ${FAIL}:
  - comment: ${word('loop')}
{% endfor %}
# ${word('call')}
{{ job('macro',
       '${word('call')}') }}
many:
  ${FAIL}:
    - names:
      - one
      - two: [comment: ${word('name')}]
extend:
  extended:
    test:
      - comment: ${word('extend')}
blocked:
  test.nop:
    - require: [loop1]
short: ${FAIL}
pair:
  cmd.run: [name: 'true']
  ${FAIL}: []
fine: test.nop
`,
  };
};

test('a failed state names the lines of its templates, and the last commit to those alone', async () => {
  const parts = ['first', 'loop', 'call', 'name', 'extend'];
  const { top, git } = repository(Object.fromEntries(parts.map((part, at) => [part, site(parts.slice(0, at + 1))])));
  const results = await (await minionOn(join(top, 'salt'))).call('state.apply', 'web');
  expect(placesIn(results)).toEqual({
    loop1: 'web.sls:4 (loop)',
    loop2: 'web.sls:4 (loop)',
    macro: 'macros.jinja:2 (first); called from web.sls:9 (call)',
    one: 'web.sls:14 (first)',
    two: 'web.sls:15 (name)',
    extended: 'base.sls:1 (first); extended at web.sls:17 (extend)',
    blocked: 'web.sls:20 (first)',
    short: 'web.sls:23 (first)',
    pair: 'web.sls:26 (first)',
  });
  const commit = { id: git('rev-parse', 'HEAD~').slice(0, 8), author: 'Ops', date: DATE, subject: 'name' };
  expect(results['test_|-many_|-two_|-fail_without_changes'].__source__).toEqual([
    { role: 'declared', file: 'web.sls', line: 15, commit },
  ]);
});

test('lines that are not committed are called so, until they are', async () => {
  const { top, commit } = repository({ First: { 'web.sls': ['a', 'b', 'c'].map((id) => state(id)).join('') } });
  const minion = await minionOn(top);
  const edited = `\ufeff# New\n${state('a')}${state('b', 'new')}c:\n  ${FAIL}:\n`.replaceAll('\n', '\r\n');
  writeFiles(top, { 'web.sls': `${edited}    - name: c\r\n`, 'new.sls': state('d') });
  expect(await failures(minion, 'web,new')).toEqual({
    a: 'web.sls:2 (First)',
    b: 'web.sls:5 (not committed)',
    c: 'web.sls:8 (not committed)',
    d: 'new.sls:1 (not committed)',
  });
  commit('Second', {});
  expect(await failures(minion, 'new')).toEqual({ d: 'new.sls:1 (Second)' });
});

test('a file that the run itself has changed gets no commit', async () => {
  const edit = 'edit:\n  file.prepend: [name: ROOT/web.sls, text: "#"]\n';
  const { top } = repository({ First: { 'web.sls': state('a') + edit } });
  expect(await failures(await minionOn(top))).toEqual({ a: 'web.sls:1' });
});

test('a shallow clone names only the commits that it has whole', async () => {
  const { git, top, commit } = repository(TWO_COMMITS);
  commit('Third', { 'web.sls': state('a', 'new') + state('b', 'new') });
  const clone = scratchFolder();
  git('clone', '-q', '--depth=2', `file://${top}`, clone);
  expect(await failures(await minionOn(clone))).toEqual({ a: 'web.sls:1 (Third)', b: 'web.sls:4' });
});

test("a repository's config runs no program, and a commit's text drives no terminal", async () => {
  const { top, git } = repository({
    'Red \x1b[31m\u202ehere': { 'web.sls': state('a'), '.gitattributes': '* diff=x filter=x' },
  });
  const marker = join(scratchFolder(), 'ran');
  for (const key of ['core.fsmonitor', 'core.pager', 'diff.external', 'diff.x.textconv', 'filter.x.clean'])
    git('config', key, `touch ${marker}; cat`);
  git('config', 'blame.ignoreRevsFile', 'absent');
  writeFiles(top, { 'web.sls': `\n${state('a')}` });
  expect(await failures(await minionOn(top))).toEqual({ a: 'web.sls:2 (Red  [31m here)' });
  expect(existsSync(marker)).toBe(false);
});

test('a partial clone fetches nothing', async () => {
  const { top, git } = repository(TWO_COMMITS);
  const [clone, marker] = [scratchFolder(), join(scratchFolder(), 'ran')];
  git('config', 'uploadpack.allowFilter', 'true');
  git('clone', '-q', '--filter=blob:none', `file://${top}`, clone);
  git('-C', clone, 'config', 'remote.origin.uploadpack', `touch ${marker}; git-upload-pack`);
  expect(await failures(await minionOn(clone))).toEqual(UNBLAMED);
  expect(existsSync(marker)).toBe(false);
});

test.each([
  [
    "takes the repository for another user's",
    'GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 exec git "$@"',
    PATIENT,
  ],
  ['hangs', 'sleep 600', { git_blame_timeout: 0.2 }],
])('a git that %s leaves the commit out', async (_what, script, settings) => {
  const minion = await minionOn(repository(TWO_COMMITS).top, settings);
  replaceGit(script);
  expect(await failures(minion)).toEqual(UNBLAMED);
});

test('no_log stays hidden, and a state that is in no file has no source', async () => {
  const minion = await scratchMinion({ 'salt/web.sls': `a:\n  ${FAIL}: [name: hunter2, no_log: true]\n` });
  const results = await minion.call('state.apply', 'web');
  expect(placesIn(results)).toEqual({ '<redacted>': 'web.sls:1' });
  expect(JSON.stringify(results)).not.toContain('hunter2');
  expect(await minion.state(FAIL, { name: 'x' })).not.toHaveProperty('__source__');
});

test('a master blames a file once for a whole fleet, and only a file that it serves', async () => {
  const { top } = repository({ First: { 'salt/web.sls': state('a'), 'salt/hidden.sls': 'x', 'outside.sls': 'x' } });
  const roots = { fileserver_backend: ['roots'], file_roots: { base: [join(top, 'salt')] } };
  const { files } = configured({ ...roots, file_ignore_glob: ['*hidden*'] });
  const folder = replaceGit('echo "$*" >>"$(dirname "$0")/runs"; exec git "$@"');
  const { find } = fileHandlers(async () => files(), PATIENT);
  const ask = (path, id = 'a') => find({ saltenv: 'base', path, wantsBlame: true }, { id });
  const replies = await Promise.all(Array.from({ length: 5000 }, (_, id) => ask('web.sls', `m${id}`)));
  expect(new Set(replies.map(({ blame }) => blame[0].commit.subject))).toEqual(new Set(['First']));
  for (const path of ['hidden.sls', '../outside.sls', '../.git/config']) expect(await ask(path)).toEqual({});
  expect(readFileSync(join(folder, 'runs'), 'utf8').match(/ blame --/g)).toHaveLength(1);
});

test('through a master, gitfs is blamed at the commit that the job was served, and the return keeps it', async () => {
  const gate = scratchFolder();
  const wait = `wait:\n  cmd.run:\n    - name: touch ${gate}/at; while [ -e ${gate}/at ]; do sleep 0.05; done\n`;
  const remote = repository({ ...TWO_COMMITS, Gate: { 'gate.sls': wait } });
  const local = repository({ Local: { 'own.sls': state('c') } });
  const master = {
    ...PATIENT,
    fileserver_backend: ['roots', 'gitfs'],
    file_roots: { base: [local.top] },
    gitfs_remotes: [`file://${remote.top}`],
  };
  const fleet = await scratchFleet({ master });
  fleet.startMinion('a', PATIENT);
  await fleet.untilUp('a');
  const jid = await fleet.submit('a', 'state.apply', 'gate,web,own');
  await eventually(() => existsSync(join(gate, 'at')));
  remote.commit('Too late', { 'web.sls': state('a', 'later') + state('b', 'later') });
  await fleet.runner('fileserver.update');
  rmSync(join(gate, 'at'));
  const stored = await eventually(async () => (await fleet.runner('jobs.lookup_jid', jid)).a);
  expect(placesIn(stored)).toEqual({ ...BLAMED, c: 'own.sls:1 (Local)' });
  const { stdout } = await fleet.salt('--force-color', 'a', 'state.apply', 'own');
  expect(stdout).toContain(
    `  Source: own.sls:1 (${local.git('rev-parse', '--short=8', 'HEAD')}, Ops, 2026-03-04: Local)`,
  );
  const piped = await fleet.salt('a', 'state.apply', 'own');
  expect(piped.stdout).not.toContain('own.sls');
  expect(piped.stderr).toMatch(/^a: c failed: own\.sls:1 \(\w{8}, Ops, 2026-03-04: Local\)$/m);
});
