import { execFileSync } from 'node:child_process';
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../support/scratch-minion.ts';

async function minionWith(files, settings) {
  const minion = await scratchMinion(files, settings);
  const at = (name) => join(minion.root, name);
  const journal = at('var/lib/saltern/minion/undo-1');
  return {
    ...minion,
    at,
    text: (name) => readFileSync(at(name), 'utf8'),
    put: (name, contents, more) => minion.state('file.managed', { name: at(name), contents, makedirs: true, ...more }),
    undo: (...args) => minion.call('state.undo', ...args),
    entries: () => (existsSync(journal) ? readdirSync(journal).map((name) => join(journal, name)) : []),
  };
}

const comments = (results) => Object.values(results).map(({ comment }) => comment);
const force = keywords({ force: true });

test('a converged run, a preview and a state with undo: False write no journal', async () => {
  const { put, entries } = await minionWith({ a: 'one\n' });
  await put('a', 'one');
  await put('a', 'two', { test: true });
  await put('a', 'three', { undo: false });
  expect(entries()).toEqual([]);
});

test('runs are undone one after the other, and each only once', async () => {
  const { put, undo, text, call } = await minionWith({ a: 'one\n' });
  await put('a', 'two');
  await put('a', 'three');
  const [{ jid }] = await call('state.history');
  await undo();
  expect(text('a')).toBe('two\n');
  await undo();
  expect(comments(await undo(jid))).toEqual(['Nothing was left to take back']);
  expect(await undo()).toEqual(['The journal has no run that is left to undo']);
  expect(text('a')).toBe('one\n');
  expect((await call('state.history')).map((run) => [run.function, run.undone])).toEqual([
    ['state.undo', false],
    ['state.undo', false],
    ['state.single', true],
    ['state.single', true],
  ]);
});

test('the journal shows neither contents nor names, and only its owner can read it', async () => {
  const { state, at, entries } = await minionWith({ 'vault/plum-jam': 'fig-tart' });
  await state('file.absent', { name: at('vault') });
  for (const path of entries()) {
    expect(statSync(path).mode & 0o077).toBe(0);
    expect(
      statSync(path).isFile() ? readFileSync(path, 'latin1') : readdirSync(path, { recursive: true }).join(),
    ).not.toMatch(/plum|fig-tart|vault/);
  }
});

test('a job that is not in the journal is refused', async () => {
  const { run, undo } = await minionWith({});
  expect(await run('state.undo', '1')).toMatchObject({
    retcode: 1,
    value: [expect.stringContaining('not in the journal')],
  });
  expect(await undo('1', keywords({ missing_ok: true }))).toEqual({});
});

test.each([
  ['a changed byte of the contents', (path) => writeFileSync(path, readFileSync(path).fill(0x55, 3000, 3001))],
  ['a changed byte of the key', (path) => writeFileSync(path, readFileSync(path).fill(0x2d, 40, 44))],
  ['a lost end', (path) => truncateSync(path, statSync(path).size - 10)],
])('an entry with %s is refused, and no older run is undone in its place', async (_damage, spoil) => {
  const { put, undo, text, entries } = await minionWith({ a: 'x'.repeat(5000), b: 'old\n' });
  await put('b', 'new');
  await put('a', 'two');
  spoil(entries().sort().at(-1));
  expect(await undo()).toEqual([expect.stringContaining('is damaged')]);
  expect([text('a'), text('b')]).toEqual(['two\n', 'new\n']);
});

test('a file that has come into a new folder stops the undo, and force keeps it in the journal', async () => {
  const { put, undo, at, text, call } = await minionWith({});
  await put('new/conf', 'x');
  writeFileSync(at('new/data'), 'precious');
  expect(await undo()).toEqual([expect.stringMatching(/^Changed since .*\/new\./)]);
  await undo(force);
  expect(existsSync(at('new'))).toBe(false);
  await undo((await call('state.history'))[0].jid);
  expect(text('new/data')).toBe('precious');
});

test('what a later command of the run did to a file is no change since', async () => {
  const sls = 'ROOT/a:\n  file.managed: [contents: two]\necho three >>ROOT/a: cmd.run\n';
  const { call, undo, text } = await minionWith({ a: 'one\n', 'salt/s.sls': sls });
  await call('state.apply', 's');
  expect(comments(await undo())).toEqual([expect.stringMatching(/^Cannot be undone/), 'Taken back']);
  expect(text('a')).toBe('one\n');
});

test('what a command put into a new folder is left there', async () => {
  const { call, undo, text } = await minionWith({
    'salt/s.sls': 'ROOT/db: file.directory\necho rows >ROOT/db/table: cmd.run\n',
  });
  await call('state.apply', 's');
  expect(comments(await undo())[1]).toMatch(/^Cannot be undone: .* holds files/);
  expect(text('db/table')).toBe('rows\n');
});

test("an undo command runs with the state's cwd, and is tried again if it fails", async () => {
  const { state, undo, at, write } = await minionWith({ 'work/.keep': '' });
  await state('cmd.run', { name: 'touch made', cwd: at('work'), undo: 'test -e allowed && rm made' });
  expect(comments(await undo())).toEqual([expect.stringMatching(/^The undo failed: its command ended with 1/)]);
  write({ 'work/allowed': '' });
  expect(comments(await undo())).toEqual(['Taken back']);
  expect(existsSync(at('work/made'))).toBe(false);
});

test('an undo that is no command is refused before the state runs', async () => {
  const { put, at } = await minionWith({});
  expect(await put('a', 'x', { undo: ['rm a'] })).toMatchObject({
    result: false,
    comment: expect.stringContaining('"undo" is a command or False'),
  });
  expect(existsSync(at('a'))).toBe(false);
});

test('a link in place of a folder is not followed, even with force', async () => {
  const { put, undo, at, text } = await minionWith({ 'home/rc': 'mine\n', 'other/rc': 'theirs\n' });
  await put('home/rc', 'managed');
  renameSync(at('home'), at('gone'));
  symlinkSync(at('other'), at('home'));
  expect(comments(await undo(force))).toEqual([expect.stringMatching(/^Cannot be undone/)]);
  expect(text('other/rc')).toBe('theirs\n');
});

test('a file with two names keeps them, and a large one comes back whole', async () => {
  const large = 'line of text\n'.repeat(200_000);
  const { state, undo, at, text } = await minionWith({ a: large });
  linkSync(at('a'), at('b'));
  await state('file.append', { name: at('a'), text: 'more' });
  await undo();
  expect([text('a') === large, text('b') === large, statSync(at('a')).nlink]).toEqual([true, true, 2]);
});

test('a removed folder comes back with its ACLs, extended attributes and times', {
  tags: ['setfacl', 'getfattr'],
}, async () => {
  const { state, undo, at } = await minionWith({ 'd/plain': '', 'd/sub/marked': 'x' });
  const sh = (line) => execFileSync('sh', ['-ec', line], { cwd: at('.'), encoding: 'utf8' });
  sh(
    'setfacl -m u:daemon:rx,d:u:bin:r d d/sub; setfacl -m u:daemon:rw d/sub/marked; setfattr -n user.k -v v d d/sub/marked',
  );
  utimesSync(at('d/plain'), 1000, 2000);
  const look = () => sh('for f in $(find d | sort); do getfacl $f; getfattr -d $f; done; stat -c %Y d/plain');
  const before = look();
  await state('file.absent', { name: at('d') });
  await undo();
  expect(look()).toBe(before);
});

test('what is too large to keep is named, and its only copy is never removed', async () => {
  const { state, undo, at, text } = await minionWith({ big: 'x'.repeat(2 ** 21) }, { undo_max_mib: 1 });
  const moved = await state('file.rename', { name: at('moved'), source: at('big') });
  expect(moved).toMatchObject({ result: true, warnings: [expect.stringContaining('cannot be undone')] });
  expect(comments(await undo())).toEqual([expect.stringMatching(/^Cannot be undone: .*undo_max_mib/)]);
  expect(text('moved')).toHaveLength(2 ** 21);
});

test('the oldest runs make way for the limits of number, size and age', async () => {
  const { put, call, entries } = await minionWith({}, { undo_max_runs: 3, undo_max_mib: 1 });
  const kept = async () => (await call('state.history')).length;
  for (const round of [1, 2, 3, 4, 5]) await put('a', String(round));
  expect(await kept()).toBe(3);
  for (const path of entries()) utimesSync(path, 0, 0);
  await put('a', 'x'.repeat(600_000));
  expect(await kept()).toBe(1);
  for (const letter of 'yz') await put('a', letter.repeat(600_000));
  expect(await kept()).toBe(1);
});

test('where the journal cannot be written, the run goes on and warns', async () => {
  const { put, at, text } = await minionWith({});
  mkdirSync(at('var/lib/saltern/minion'), { recursive: true });
  writeFileSync(at('var/lib/saltern/minion/undo-1'), '');
  expect(await put('a', 'x')).toMatchObject({
    result: true,
    warnings: [expect.stringContaining('journal cannot be written')],
  });
  expect(text('a')).toBe('x\n');
});

test('a sealed value that an undo brings back stays out of later diffs', async () => {
  const sls = "ROOT/a:\n  file.managed:\n    - contents: {{ salt['secret.seal']('plum-jam-42') }}\n";
  const { call, put, undo, text } = await minionWith({ 'salt/s.sls': sls });
  await call('state.apply', 's');
  await put('a', 'public');
  expect(JSON.stringify(await undo())).not.toContain('plum');
  expect(text('a')).toBe('plum-jam-42\n');
  expect(JSON.stringify(await put('a', 'public'))).not.toContain('plum');
});

test('blame names the state that changed a path, by any of its names', async () => {
  const { call, at, put } = await minionWith({
    'd/other': '',
    'salt/site.sls': 'conf:\n  file.managed: [name: ROOT/d/a, contents: x]\n',
  });
  symlinkSync('d', at('l'));
  await call('state.apply', 'site');
  await put('d/other', 'y');
  expect(await call('state.blame', at('l/a'))).toMatchObject([{ sls: 'site', state: 'conf', undone: false }]);
});

test('many files that one state removes come back, each with its own attributes', { tags: 'getfattr' }, async () => {
  const names = Array.from({ length: 230 }, (_, index) => `d/${index}`);
  const { state, undo, at, text } = await minionWith(Object.fromEntries(names.map((name) => [name, name])));
  execFileSync('setfattr', ['-n', 'user.k', '-v', 'v', at('d/99')]);
  await state('file.directory', { name: at('d'), clean: true });
  expect(readdirSync(at('d'))).toEqual([]);
  await undo();
  expect(names.map(text)).toEqual(names);
  expect(execFileSync('getfattr', ['-Rd', 'd'], { cwd: at('.'), encoding: 'utf8' })).toBe(
    '# file: d/99\nuser.k="v"\n\n',
  );
});
