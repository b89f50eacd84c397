/** @module-tag python3 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMinionConfig, silentLog } from '@saltern/config';
import { createContext, ownRegistry } from '@saltern/runtime';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { assembleMinion } from '../../packages/fleet/minion/src/assemble.ts';
import { scratchFolder } from '../support/scratch.ts';
import { keywords, scratchMinion } from '../support/scratch-minion.ts';
import { syncedMinion } from './scratch-python.ts';

test("an external pillar gets its options in Salt's three ways, and objects from the tree's modules", async () => {
  const { call } = await syncedMinion(
    {
      '_modules/store.py': 'class Store:\n  size = 3\ndef get(): return Store()\n',
      '_pillar/echo.py': `def ext_pillar(minion_id, pillar, *args, **kwargs):
  pillar.setdefault("seen", {})[str(len(pillar.get("seen", {})))] = [args, kwargs]
  return {"size": __salt__["store.get"]().size, "id": minion_id}
`,
      '_pillar/silent.py': 'def ext_pillar(minion_id, pillar, options): pass\n',
    },
    { ext_pillar: [{ echo: { a: 1 } }, { echo: ['b', 'c'] }, { echo: 'd' }, { silent: null }] },
  );
  expect(await call('pillar.items')).toEqual({
    id: 'minion1',
    size: 3,
    seen: { 0: [[], { a: 1 }], 1: [['b', 'c'], {}], 2: [['d'], {}] },
  });
});

test.each([
  ['import absent\n', /Failed to load _pillar\/site.py: No module named 'absent'/],
  ['def __virtual__(): return False, "no key"\n', /'site' __virtual__ returned False: no key/],
  ['def other(): pass\n', /has no function ext_pillar\(\)/],
  ['def ext_pillar(id, pillar):\n  return 1 / 0\n', /_pillar\/site.py:2: ZeroDivisionError/],
])('an external pillar %j stops a state run', async (code, reason) => {
  const files = { '_pillar/site.py': code, 'one.sls': 'one: test.nop' };
  const { run } = await syncedMinion(files, { ext_pillar: [{ site: {} }], pillar_safe_render_error: false });
  const { value, success } = await run('state.apply', 'one');
  expect([success, String(value)]).toEqual([false, expect.stringMatching(reason)]);
});

test('a module that fails to load is not taken for one that is absent', async () => {
  const { run } = await syncedMinion({
    '_modules/site.py': 'import absent\n',
    '_utils/keys.py': 'import absent\n',
    '_modules/ask.py': `def module(): return __salt__["site.get"]() if "site.get" in __salt__ else "default"
def helper(): return "keys.get" in __utils__
`,
  });
  for (const fun of ['ask.module', 'ask.helper'])
    expect(await run(fun)).toMatchObject({ success: false, value: expect.stringContaining("named 'absent'") });
});

test('tops, a renderer and a serializer, each under its virtual name', async () => {
  const { root, call } = await syncedMinion(
    {
      '_tops/racks.py': 'def top(opts, grains): return {"base": [__opts__["master_tops"]["racks"]["sls"]]}\n',
      '_renderers/upper_case.py': `import io
def __virtual__(): return "upper"
def render(text, saltenv, sls): return io.StringIO(text.read().replace("SLS", sls.upper()))
`,
      '_serializers/pairs.py': `def serialize(data, sign="="): return "\\n".join(key + sign + data[key] for key in sorted(data))
def deserialize(text): return dict(line.split("=") for line in text.split())
`,
      'racked.sls': `#!upper|yaml
ROOT/out:
  file.serialize: [{serializer: pairs}, {merge_if_exists: True}, {dataset: {a: SLS}}]
`,
    },
    { master_tops: { racks: { sls: 'racked' } } },
  );
  writeFileSync(join(root, 'out'), 'b=kept\n');
  await call('state.highstate');
  expect(readFileSync(join(root, 'out'), 'utf8')).toBe('a=RACKED\nb=kept\n');
  expect(await call('slsutil.serialize', 'pairs', { a: 'b' }, keywords({ sign: ':' }))).toBe('a:b');
});

test('an sdb driver and an engine are called as Salt calls them', async () => {
  const root = scratchFolder({
    'ext/sdb/memory.py': `def set_(key, value, profile=None): __context__[profile["prefix"] + key] = value
def get(key, profile=None): return __context__[profile["prefix"] + key]
`,
    'ext/engines/once.py': 'def start(word): return __salt__["test.echo"](word)\n',
  });
  const overrides = { id: 'one', root_dir: root, file_client: 'local', extension_modules: 'ext' };
  const parts = assembleMinion({ config: await loadMinionConfig({ configDir: root, overrides }), log: silentLog });
  const context = createContext(parts, { jid: '1', fun: 'test', args: [] });
  const [driver, profile] = [ownRegistry(parts, 'sdb').require('memory'), mapping({ prefix: 'a' })];
  await driver.set('key', 7, profile, context);
  expect(await driver.get('key', profile, context)).toBe(7);
  await expect(driver.delete('key', profile, context)).rejects.toThrow('has no function delete()');
  expect(
    await ownRegistry(parts, 'engines')
      .require('once')
      .start(mapping({ word: 'on' }), context),
  ).toBe('on');
});

test('local folders rank around the synced files, obey the settings, and lose nothing to a sync', async () => {
  const says = (word) => `def get(): return "${word}"\n`;
  const { root, call, run } = await scratchMinion(
    {
      'ext/modules/a.py': says('extension'),
      'ext/modules/b.py': says('extension'),
      'ext/modules/forbidden.py': says('extension'),
      'salt/_modules/b.py': says('synced'),
      'salt/_modules/c.py': says('synced'),
      'more/_modules/c.py': says('listed'),
    },
    { extension_modules: '/ext', module_dirs: ['more'], disable_modules: ['forbidden'] },
  );
  await call('saltutil.sync_all');
  expect([await call('a.get'), await call('b.get'), await call('c.get')]).toEqual(['extension', 'synced', 'listed']);
  expect((await run('forbidden.get')).fault).toBe('unavailable');
  expect(existsSync(join(root, 'ext/modules/a.py'))).toBe(true);
});

test('__states__ takes arguments by position, and has mod_watch', async () => {
  const { root, state } = await syncedMinion({
    '_states/own.py': `def replace(name): return __states__["file.replace"](name, "^a", "b", append_if_not_found=True)
def react(name): return __states__["cmd.mod_watch"](name, sfun="wait")
`,
  });
  const name = join(root, 'file');
  writeFileSync(name, 'a\n');
  await state('own.replace', { name });
  expect(readFileSync(name, 'utf8')).toBe('b\n');
  expect((await state('own.react', { name: 'echo hi' })).changes.stdout).toBe('hi');
});
