import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../test/support/scratch-minion.ts';

const TOUCH = 'ROOT/made: file.touch';
const pillarOf = (text: string) => ({ 'pillar/top.sls': "base: {'*': [own]}", 'pillar/own.sls': text });

/** What `state.apply` says of an SLS, as text, and whether `ROOT/made` is there afterwards. */
async function apply(sls: string, { files = {}, settings = {}, given = {} }) {
  const { run, root } = await scratchMinion({ 'salt/web.sls': sls, ...files }, settings);
  const { value, retcode } = await run('state.apply', 'web', keywords({ sync_mods: 'all', ...given }));
  return { said: JSON.stringify(value), retcode, isMade: existsSync(join(root, 'made')) };
}

test.each([
  ['pillar', { files: pillarOf('test: True') }, false],
  ['pillar, whatever pillar= says', { files: pillarOf('test: True'), given: { pillar: { test: false } } }, false],
  ['pillar, whatever pillarenv= says', { files: pillarOf('test: True'), given: { pillarenv: 'other' } }, false],
  [
    'a grain that was just synced',
    { files: { 'salt/_grains/a.js': 'export const a = () => ({ test: true });' } },
    false,
  ],
  ['pillar, unless the call says False', { files: pillarOf('test: True'), given: { test: false } }, true],
  ['no data of that name', { files: pillarOf('test: {size: 1}') }, true],
])('a run only previews for test in %s', async (_where, minion, isMade) => {
  const { run, root } = await scratchMinion(
    {
      'salt/web.sls': TOUCH,
      'etc/minion': 'pillar_roots: {base: [ROOT/pillar], other: [ROOT/salt]}',
      ...minion.files,
    },
    { pillar_roots: undefined },
  );
  const { retcode, isPreview } = await run('state.apply', 'web', keywords({ sync_mods: 'all', ...minion.given }));
  expect([retcode, existsSync(join(root, 'made')), isPreview]).toEqual([0, isMade, !isMade]);
});

const OWN_TOUCH = `import { defineFunction, z } from 'saltern';
export const go = defineFunction({ doc: '', args: z.object({}),
  run: (_args, { functions }) => functions.call('cmd.run', ['touch ROOT/made'], new Map()) });`;

test.each([
  ['a state', 'touch ROOT/made: cmd.run'],
  ['onlyif', "a: {test.nop: [onlyif: 'touch ROOT/made']}"],
  ['unless', "ROOT/made: {file.touch: [unless: 'true']}"],
  ['check_cmd', "ROOT/made: {file.managed: [contents: a, check_cmd: 'test -f']}"],
  ['a slot', 'a: {test.nop: [name: \'__slot__:salt:cmd.run("touch ROOT/made")\']}'],
  ['a template', "{% do salt['cmd.run']('touch ROOT/made') %}"],
  ["the user's module", "{% do salt['own.go']() %}"],
])('with cmd disabled, %s runs no command and fails', async (_how, sls) => {
  const files = { 'salt/_modules/own.js': OWN_TOUCH };
  const { said, retcode, isMade } = await apply(sls, { files, settings: { disable_modules: ['cmdmod'] } });
  expect([said, retcode > 0, isMade]).toEqual([expect.stringContaining("'disable_modules' forbids"), true, false]);
});

test.each([
  [{ disable_modules: ['file'] }, "'disable_modules' forbids"],
  [{ disable_states: ['file'] }, "'disable_states' forbids"],
  [{ whitelist_modules: ['state'] }, "'whitelist_modules' does not list"],
  [{ providers: { file: 'other' } }, "'providers' gives the module"],
  [{ global_state_conditions: { '*': ['G@os:None'], cmd: ['*'] } }, 'Failed to meet global state conditions'],
  [{ global_state_conditions: { '*': 'G@os:None', 'file.touch': 'minion*' } }, undefined],
  [{ whitelist_modules: ['state', 'file'] }, undefined],
])('a state under the settings %j', async (settings, refusal) => {
  expect(await apply(TOUCH, { settings })).toMatchObject({
    said: expect.stringContaining(refusal ?? '"result":true'),
    isMade: refusal === undefined,
  });
});

test.each([
  ['postgres_user.absent', { disable_modules: ['postgres'] }],
  ['mysql_database.absent', { disable_modules: ['mysql'] }],
  ['rabbitmq_vhost.absent', { disable_modules: ['rabbitmq'] }],
  ['docker_volume.absent', { disable_modules: ['dockermod'] }],
  ['apache_site.disabled', { disable_modules: ['apache'] }],
  ['process.absent', { disable_modules: ['ps'] }],
  ['blockdev.tuned', { disable_modules: ['disk'] }],
  ['lvm.lv_absent', { disable_modules: ['linux_lvm'] }],
  ['ssh_auth.absent', { disable_modules: ['ssh'] }],
  ['acl.absent', { disable_states: ['linux_acl'] }],
  ['x509.pem_managed', { disable_states: ['x509_v2'] }],
])('%s is forbidden by %j', async (state, settings) => {
  const { said } = await apply(`ROOT/none: ${state}`, { settings, given: { test: true } });
  expect(said).toContain('forbids the module');
});

test('a state that rests on no module needs no place in whitelist_modules', async () => {
  const sls = 'test.ping: {loop.until_no_eval: [expected: True]}';
  expect(await apply(sls, { settings: { whitelist_modules: ['state', 'test'] } })).toMatchObject({ retcode: 0 });
});

test('global_state_conditions hold in pillar too', async () => {
  const files = pillarOf('global_state_conditions: {file: [other]}');
  expect(await apply(TOUCH, { files })).toMatchObject({ retcode: 0, isMade: false });
});

test.each([
  [TOUCH, { saltenv: 'dev' }],
  ['ROOT/made: {file.touch: [saltenv: dev]}', {}],
])('lock_saltenv refuses %s with %j', async (sls, given) => {
  expect(await apply(sls, { settings: { saltenv: 'base', lock_saltenv: true }, given })).toMatchObject({
    said: expect.stringContaining('lock_saltenv is enabled'),
    isMade: false,
  });
});

test('the settings choose what is synced, and which grains there are', async () => {
  const grain = (name: string) => `export const all = () => ({ ${name}: 1, ${name}_secret: 2 });`;
  const files = Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [`salt/_grains/${name}.js`, grain(name)]));
  const { call } = await scratchMinion(files, {
    extmod_whitelist: { grains: ['a', 'b', 'c'] },
    extmod_blacklist: { grains: ['b'] },
    disable_grains: ['c'],
    grains_blacklist: ['*_secret', 'kernel.+'],
  });
  expect(await call('saltutil.sync_grains')).toEqual(['grains.a', 'grains.c']);
  expect((await call('grains.ls')).filter((name) => /^([a-d](_secret)?|kernel.*)$/.test(name))).toEqual([
    'a',
    'kernel',
  ]);
});

for (const [path, code, contents] of [
  ['_modules/own.js', 'throw new Error("no licence");', "{{ salt['own.get']() if 'own.get' in salt else 'default' }}"],
  ['_modules/own.py', 'raise OSError("no licence")', "{{ salt['own.get']() if 'own.get' in salt else 'default' }}"],
  ['_modules/pillar.js', 'throw new Error("no licence");', "{{ salt['pillar.get']('a', 'default') }}"],
  ['_states/file.py', 'raise OSError("no licence")', 'default'],
  ['_grains/own.js', 'export const a = () => { throw new Error("no licence"); };', "{{ grains.get('a', 'default') }}"],
  ['_grains/own.py', 'raise OSError("no licence")', "{{ grains.get('a', 'default') }}"],
])
  test(`a run does not go on with default values when ${path} fails`, {
    tags: path.endsWith('.py') ? 'python3' : [],
  }, async () => {
    const files = { [`salt/${path}`]: code };
    const { said, retcode, isMade } = await apply(`ROOT/made: {file.managed: [contents: "${contents}"]}`, { files });
    expect([said, retcode > 0, isMade]).toEqual([expect.stringContaining('no licence'), true, false]);
  });

test('an empty list of SLS files is no highstate', async () => {
  const { run } = await scratchMinion({ 'salt/top.sls': "base: {'*': [web]}", 'salt/web.sls': TOUCH });
  expect(await run('state.apply', '')).toMatchObject({ retcode: 1, value: expect.stringContaining('is empty') });
  for (const args of [[], ['web'], [['web']]])
    expect(Object.values((await run('state.test', ...args)).value)[0].result).toBe(null);
});
