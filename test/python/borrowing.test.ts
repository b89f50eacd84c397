/** @module-tag python3 */
// Against a small `salt` package of the test's own. test/borrowing/run does the same with the real one.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { borrowedOffer, isOffered } from '@saltern/registry';
import { expect, test } from 'vitest';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { keywords } from '../support/scratch-minion.ts';
import { syncedMinion } from './scratch-python.ts';

const SALT = {
  'salt/__init__.py': '',
  'salt/config.py': 'DEFAULT_MINION_OPTS = {"lantern_oil": "whale", "id": None}\n',
  'salt/exceptions.py': 'class CommandExecutionError(Exception): pass\nclass SaltInvocationError(Exception): pass\n',
  'salt/runner.py': '',
  'salt/client.py': 'class LocalClient: pass\n',
  'salt/utils/__init__.py': '',
  'salt/utils/rare.py': 'def oil(): return __opts__["lantern_oil"]\n',
  'salt/modules/lantern_mod.py': `__virtualname__ = "lantern"
def __virtual__(): return __virtualname__
def status(): return [__utils__["rare.oil"](), __opts__["id"], __salt__["test.echo"]("ours"), __salt__["test.extra"]()]
def hang():
  while True: pass
`,
  'salt/modules/test.py': 'def echo(text): return "theirs"\ndef extra(): return "borrowed"\n',
  'salt/modules/winch.py': 'import absent\n',
  'salt/modules/saltutil.py': 'def wipe_all(): return True\n',
  'salt/states/lantern.py': `def __virtual__(): return "lantern.status" in __salt__
def lit(name, word="on"): return __states__["file.managed"](name, contents=word, saltenv=__env__)
def mod_watch(name, **kwargs): return dict(name=name, result=True, changes={"trimmed": True}, comment="")
`,
  'salt/renderers/words.py':
    'def render(text, saltenv, sls): return {word: "test.nop" for word in text.read().split()}\n',
  'salt/pillar/harbour.py': 'def ext_pillar(minion_id, pillar, name): return {"harbour": name}\n',
};

const EXTENSION = {
  'saltext/buoy/__init__.py': '',
  'saltext/buoy/modules/buoy.py': 'def ring(): return "ding"\n',
  'saltext_buoy-1.0.dist-info/METADATA': 'Name: saltext-buoy\nVersion: 1.0\n',
  'saltext_buoy-1.0.dist-info/entry_points.txt': '[salt.loader]\nsaltext.buoy = saltext.buoy\n',
};

function installed(files) {
  const folder = scratchFolder();
  execFileSync('python3', ['-m', 'venv', '--without-pip', folder]);
  const site = join(folder, 'lib', readdirSync(join(folder, 'lib'))[0], 'site-packages');
  writeFiles(site, files);
  return { folder, install: (more) => writeFiles(site, more) };
}

test('what we lack is borrowed, and what it calls is ours first', async () => {
  const { folder, install } = installed(SALT);
  const { call, run } = await syncedMinion(
    {
      '_modules/own.py': `import salt.client, salt.utils.rare
def get(): return [salt.utils.rare.__name__, salt.client.Caller().cmd("test.ping")]
`,
      'few.sls': '#!words\none two',
    },
    { borrow_from: folder, ext_pillar: [{ harbour: 'north' }] },
  );
  expect(await call('lantern.status')).toEqual(['whale', 'minion1', 'ours', 'borrowed']);
  expect(await call('own.get')).toEqual(['salt.utils.rare', true]);
  expect(await call('pillar.items')).toEqual({ harbour: 'north' });
  expect(Object.keys(await call('state.show_sls', 'few'))).toEqual(['one', 'two']);
  expect(await call('sys.list_functions', 'lantern')).toEqual(['lantern.hang', 'lantern.status']);
  expect((await run('winch.pull')).value).toMatch(/^'winch' __virtual__ returned False: .*named 'absent'/);
  for (const fun of ['saltutil.wipe_all', 'buoy.ring']) expect((await run(fun)).fault).toBe('unavailable');
  install(EXTENSION);
  expect(await call('buoy.ring')).toBe('ding');
  const offer = borrowedOffer({ borrow_from: folder }, 'states');
  expect(['lantern.lit', 'lantern.out'].map((name) => isOffered(offer, 'states', name))).toEqual([true, false]);
});

test('a borrowed state is previewed, watches and keeps secrets', async () => {
  const { root, call } = await syncedMinion(
    {
      'light.sls': `spark: test.succeed_with_changes
ROOT/lamp:
  lantern.lit: [{word: {{ "hunter2" | seal }}}, {watch: [spark]}]
`,
    },
    { borrow_from: installed(SALT).folder },
  );
  const lamp = async (...more) => Object.values(await call('state.apply', 'light', ...more)).at(-1);
  expect((await lamp(keywords({ test: true }))).result).toBe(null);
  expect(existsSync(join(root, 'lamp'))).toBe(false);
  expect(JSON.stringify(await lamp())).not.toContain('hunter2');
  expect(await call('file.read', join(root, 'lamp'))).toBe('hunter2\n');
  expect((await lamp()).changes).toEqual({ trimmed: true });
});

test('a borrowed function is timed out', async () => {
  const { run } = await syncedMinion({}, { borrow_from: installed(SALT).folder, python_timeout: 3 });
  expect((await run('lantern.hang')).value).toContain("the limit of 'python_timeout'");
});

test.each([
  [{ disable_modules: ['lantern'] }],
  [{ disable_modules: ['lantern_mod'] }],
  [{ whitelist_modules: ['saltutil', 'test'] }],
  [{ borrow_from: null }],
])('with %j it is not', async (settings) => {
  const { run } = await syncedMinion({}, { borrow_from: installed(SALT).folder, ...settings });
  expect((await run('lantern.status')).fault).toBe('unavailable');
});

test('a Python without Salt is a fault, and no reason to use default values', async () => {
  const files = { 'one.sls': '{{ salt["lantern.status"]() if "lantern.status" in salt else "default" }}: test.nop' };
  const { run } = await syncedMinion(files, { borrow_from: installed({}).folder });
  expect(String((await run('state.apply', 'one')).value)).toMatch(/Nothing can be borrowed from .*no package 'salt'/);
});
