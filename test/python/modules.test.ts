/** @module-tag python3 */
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { keywords } from '../support/scratch-minion.ts';
import { syncedMinion } from './scratch-python.ts';

const GUIDE = readFileSync(join(import.meta.dirname, '../../docs/python.md'), 'utf8');

test("the guide's examples work, and leave nothing in the tree", async () => {
  const examples = Array.from(GUIDE.matchAll(/```python\n# \/srv\/salt\/(\S+)\n(.*?)```/gs), ([, path, code]) => [
    path,
    code,
  ]);
  const { root, call, state } = await syncedMinion(Object.fromEntries(examples));
  expect(await call('till.total', 2, 3)).toEqual({ sum: 5, branch: 'north' });
  const name = join(root, 'sign');
  expect(await state('till.open', { name, test: true })).toMatchObject({ result: null });
  expect(existsSync(name)).toBe(false);
  expect(await state('till.open', { name })).toMatchObject({ result: true, changes: { diff: 'New file' } });
  expect(readdirSync(root, { recursive: true }).filter((path) => /pycache|\.pyc$/.test(path))).toEqual([]);
});

test('a module overrides ours function by function, under any name, and a sync is followed', async () => {
  const { call, write } = await syncedMinion({
    '_modules/echoes.py':
      '\ufeff__virtualname__ = "test"\r\ndef __virtual__():\r\n  return "test.ping" in __salt__\r\ndef echo(text):\r\n  return text * 2\r\n',
    '_modules/computed.py': 'NAME = "a" + "b"\ndef __virtual__(): return NAME\ndef get(): return 1\n',
    '_modules/box/__init__.py': 'import _shared\nfrom . import lid\ndef get(): return lid.SIZE + _shared.ONE\n',
    '_modules/box/lid.py': 'SIZE = 2\n',
    '_modules/_shared.py': 'ONE = 1\n',
  });
  expect([await call('test.echo', 'a'), await call('test.ping'), await call('ab.get')]).toEqual(['aa', true, 1]);
  expect(await call('sys.list_functions', 'ab', 'box', 'echoes', 'computed')).toEqual(['ab.get', 'box.get']);
  expect(await call('box.get')).toBe(3);
  write({ 'salt/_modules/box/lid.py': 'SIZE = 5\n' });
  await call('saltutil.sync_modules');
  expect(await call('box.get')).toBe(6);
});

test('Python is started only for a call that needs it', async () => {
  const { call, run } = await syncedMinion(
    { '_modules/own.py': 'def get(): return 1\n' },
    { python_executable: 'no-python' },
  );
  expect(await call('test.echo', 'a')).toBe('a');
  expect((await run('tset.echo')).value).toContain('Did you mean "test.echo"?');
  expect((await run('own.get')).value).toContain("Python files need 'no-python', but it is not installed");
});

test('a file that fails to load is named with its line, and one that declined is asked again', async () => {
  const { root, run, write } = await syncedMinion({
    '_modules/syntax.py': 'import os\ndef get(:\n',
    '_modules/late.py': 'import os\ndef __virtual__(): return os.path.exists("ROOT/there")\ndef get(): return 1\n',
  });
  expect((await run('syntax.get')).value).toMatch(
    /^'syntax' __virtual__ returned False: .*\(SyntaxError at _modules\/syntax.py:2\)$/,
  );
  expect((await run('late.get')).value).toBe("'late' __virtual__ returned False");
  write({ there: root });
  expect((await run('late.get')).value).toBe(1);
});

test('any other part of Salt is refused by name, even where Salt is installed', async () => {
  const installed = scratchFolder();
  mkdirSync(join(installed, 'salt'));
  for (const name of ['__init__', 'minion']) writeFileSync(join(installed, `salt/${name}.py`), '');
  vi.stubEnv('PYTHONPATH', installed);
  const { run } = await syncedMinion({ '_modules/own.py': 'import salt\ndef run(code):\n  exec(code)\n' });
  for (const [code, name] of [
    ['import salt.minion', 'salt.minion'],
    ['from salt.utils import vmware', 'salt.utils.vmware'],
    ['salt.utils.files.wait_lock', 'salt.utils.files.wait_lock'],
  ]) {
    expect((await run('own.run', code)).value).toMatch(
      new RegExp(`^_modules/own.py:3: \\w+Error: Saltern has no '${name}'`),
    );
  }
  vi.unstubAllEnvs();
});

test('calls nest both ways in one process, with a limit', async () => {
  const { call, run } = await syncedMinion({
    '_modules/own.py': `import os
from concurrent.futures import ThreadPoolExecutor
def down(left):
  if left == 0: return [os.getpid()]
  return [os.getpid()] + __salt__["slsutil.renderer"](string="{{ salt['own.down'](%d) }}" % (left - 1))
def threads():
  return list(ThreadPoolExecutor(4).map(lambda n: __salt__["test.echo"](str(n)), range(20)))
`,
  });
  const pids = await call('own.down', 3);
  expect([pids.length, new Set(pids).size]).toEqual([4, 1]);
  expect((await run('own.down', 100)).value).toContain('nested more than 40 deep');
  expect(await call('own.threads')).toEqual(Array.from({ length: 20 }, (_, n) => String(n)));
});

test('a sealed value reaches a state opened, and no result, traceback, print or log', async () => {
  const { root, call, write, logged } = await syncedMinion({
    '_states/vault.py': `import logging
def keep(name, secret, fails=False, no_log=False):
  print("printed", secret)
  logging.getLogger(__name__).warning("logged %s", secret)
  if fails: raise KeyError(secret)
  return {"name": name, "result": True, "comment": secret[::-1] if no_log else secret, "changes": {secret: len(secret)}}
def passes(name, key):
  return __states__["file.managed"](name, contents=__pillar__[key])
`,
  });
  const token = await call('secret.seal', 'hunter2');
  write({
    'pillar/top.sls': "base: {'*': [own]}",
    'pillar/own.sls': `token: ${token}`,
    'salt/web.sls': `a: {vault.keep: [secret: '${token}']}
b: {vault.keep: [secret: '${token}', fails: true]}
c: {vault.keep: [secret: plain-but-private, no_log: true]}
${root}/key: {vault.passes: [key: token]}`,
  });
  const results = Object.values(await call('state.apply', 'web'));
  expect(results.map(({ result }) => result)).toEqual([true, false, true, true]);
  expect(results[0].changes).toEqual({ '<redacted>': 7 });
  expect(results[1].comment).toContain('File "_states/vault.py", line 5, in keep');
  expect(readFileSync(join(root, 'key'), 'utf8')).toBe('hunter2\n');
  expect(logged).toEqual(expect.arrayContaining(['info: printed <redacted>', 'warn: logged <redacted>']));
  expect(JSON.stringify([results, logged])).not.toMatch(/hunter2|private|etavirp/);
});

test("a state gets the run's umask, a preview for prereq, and no argument that it lacks", async () => {
  const { call } = await syncedMinion({
    '_states/own.py': `import salt.utils.files
def tell(name):
  return {"name": name, "result": None if __opts__["test"] else True, "changes": {"a": 1}, "comment": oct(salt.utils.files.get_umask())}
`,
    'web.sls':
      "before: {test.succeed_with_changes: [prereq: [own: a]]}\na: {own.tell: [umask: '027']}\nb: {own.tell: [colour: red]}",
  });
  expect(Object.values(await call('state.apply', 'web')).map(({ comment }) => comment)).toEqual([
    'Success!',
    '0o27',
    "'colour' is an invalid keyword argument for 'own.tell'",
  ]);
});

test('a #!py file can follow Jinja, is held to renderer_blacklist, and fails with its line', async () => {
  const tree = {
    'piped.sls':
      '#!jinja|py\n{% set a = 1 -%}\ndef run():\n  return {"s{{ a }}": "test.nop"} if "no" not in pillar else 1 / 0\n',
    'empty.sls': '#!py\n',
  };
  const { call } = await syncedMinion(tree);
  expect(Object.keys(await call('state.show_sls', 'piped'))).toEqual(['s1']);
  const [fault] = await call('state.show_sls', 'piped', keywords({ pillar: { no: 1 } }));
  expect(fault).toMatch(/; line 4\n.*ZeroDivisionError/s);
  expect((await call('state.show_sls', 'empty'))[0]).toContain('empty.sls must define a function run()');
  const strict = await syncedMinion(tree, { renderer_blacklist: ['py'] });
  expect((await strict.call('state.show_sls', 'empty'))[0]).toContain("The renderer 'py' is disallowed");
});
