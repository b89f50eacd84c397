import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

const GUIDE = readFileSync(join(import.meta.dirname, '../../../../../docs/own-modules.md'), 'utf8');
const EXAMPLES = Object.fromEntries(
  Array.from(GUIDE.matchAll(/```ts\n\/\/ \/srv\/salt\/(\S+)\n(.*?)```/gs), ([, path, code]) => [`salt/${path}`, code]),
);

const returning = (expression, name = 'get') => `import { defineFunction, z } from 'saltern';
export const ${name} = defineFunction({ doc: 'For a test.', args: z.object({}), run: () => ${expression} });\n`;

test("the guide's examples work once they are synced", async () => {
  const pillar = { 'pillar/top.sls': "base: {'*': [prices]}", 'pillar/prices.sls': 'prices: {tea: 3}' };
  const { root, call, run, state } = await scratchMinion({ ...EXAMPLES, ...pillar });
  expect((await run('shop.price', 'tea')).fault).toBe('unavailable');
  const synced = {
    modules: ['modules.shop'],
    states: expect.arrayContaining(['states.shop']),
    grains: ['grains.shop'],
    utils: [],
  };
  expect(await call('saltutil.sync_all')).toMatchObject(synced);
  expect(Object.values(await call('saltutil.sync_all')).flat()).toEqual([]);

  expect(await call('shop.price', 'tea', keywords({ count: '2' }))).toEqual({ item: 'tea', total: 6 });
  expect((await run('shop.price', 'gin')).value).toBe('There is no price for gin');
  expect((await call('sys.doc', 'shop'))['shop.price']).toContain('count (integer, default 1)');
  expect(await call('grains.has_value', 'shop:branch')).toBe(true);
  const name = join(root, 'sign');
  expect(await state('shop.open', { name, test: true })).toMatchObject({ result: null });
  expect(await state('shop.open', { name })).toMatchObject({ result: true, changes: { old: null, new: 'open' } });
  expect(await state('shop.open', { name })).toMatchObject({ result: true, comment: 'The shop is open' });
});

test('a highstate syncs first, so its top file sees the new grains', async () => {
  const { call } = await scratchMinion({
    'salt/_grains/role.js': "exports.role = async () => ({ role: 'web' });",
    'salt/_modules/own.mjs': returning('42'),
    'salt/top.sls': "base: {'G@role:web': [web]}",
    'salt/web.sls': "answer-{{ salt['own.get']() }}: test.nop",
  });
  expect(Object.keys(await call('state.highstate'))).toEqual(['test_|-answer-42_|-answer-42_|-nop']);
});

test('another long-lived process follows a change and a removal', async () => {
  const syncing = await scratchMinion({ 'salt/_modules/own.ts': returning('1') });
  const other = await scratchMinion({}, { root_dir: syncing.root });
  await syncing.call('saltutil.sync_modules');
  expect(await other.call('own.get')).toBe(1);
  syncing.write({ 'salt/_modules/own.ts': returning('2') });
  await syncing.call('saltutil.sync_modules');
  expect(await other.call('own.get')).toBe(2);
  rmSync(join(syncing.root, 'salt/_modules/own.ts'));
  await syncing.call('saltutil.sync_modules');
  expect((await other.run('own.get')).fault).toBe('unavailable');
});

test('files import each other, with a BOM and CRLF too, and add to our modules', async () => {
  const { call } = await scratchMinion({
    'salt/_modules/lib/half.ts': '\ufeffexport const half = (n: number): number => n / 2;\r\n',
    'salt/_modules/test.ts': `import { half } from './lib/half.js';\n${returning('half(4)', 'echo')}`,
  });
  await call('saltutil.sync_modules');
  expect([await call('test.echo'), await call('test.ping')]).toEqual([2, true]);
});

test('a broken file is named with its line, and harms no other', async () => {
  const { call, logged } = await scratchMinion({
    'salt/_modules/good.ts': returning('true'),
    'salt/_modules/syntax.ts': 'const a = 1;\nconst = ;\n',
    'salt/_modules/throws.ts': "type T = 1;\n\nthrow new Error('no licence');\n",
    'salt/_modules/plain.js': 'export function hello() {}\n',
    'salt/_grains/bad.js':
      "export const a = () => 'text';\nexport const b = () => ({ f: () => 1 });\nexport const c = () => ({ fine: 1 });\n",
  });
  await call('saltutil.sync_all');
  expect([await call('good.get'), await call('grains.get', 'fine'), await call('grains.has_value', 'f')]).toEqual([
    true,
    1,
    false,
  ]);
  const log = logged.join('\n');
  expect(log).toMatch(/_modules\/syntax.ts does not compile: .*\(2:7\)/);
  expect(log).toContain('Failed to load _modules/throws.ts:3: no licence');
  expect(log).toContain('_modules/plain.js exports nothing made by defineFunction');
  expect(log).toContain('_grains/bad.js: It must return an object of grains');
});

test('a sync takes what its lists allow, and refuses an unknown environment', async () => {
  const { call } = await scratchMinion({ 'salt/_modules/a.ts': returning('1'), 'salt/_modules/b.ts': returning('2') });
  expect(await call('saltutil.sync_modules', keywords({ extmod_blacklist: { modules: ['a'] } }))).toEqual([
    'modules.b',
  ]);
  await expect(call('saltutil.sync_modules', 'prod')).rejects.toThrow("There is no environment 'prod'");
  expect(await call('b.get')).toBe(2);
});

test.each(['test.constructor', 'constructor.name', '__proto__.ping', 'test', ''])('%j is no function', async (name) => {
  expect((await (await scratchMinion()).run(name)).fault).toBe('unavailable');
});
