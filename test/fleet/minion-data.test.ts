import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';

test("a salt-call in another pillar environment leaves the daemon's pillar alone", async () => {
  const fleet = await scratchFleet({
    master: { pillar_roots: { base: ['ROOT/base'], dev: ['ROOT/dev'] } },
    files: {
      'base/top.sls': "base: {'*': [p]}",
      'base/p.sls': 'env: base',
      'dev/top.sls': "dev: {'*': [p]}",
      'dev/p.sls': 'env: dev',
    },
  });
  fleet.startMinion('web1', { pillarenv: 'base' });
  await fleet.untilUp('web1');
  fleet.configure('web1', { pillarenv: 'dev', grains: { role: 'db' } });
  expect(JSON.parse((await fleet.call('web1', 'pillar.get', 'env')).stdout)).toEqual({ local: 'dev' });
  expect(await fleet.ask('-I', 'env:base', 'pillar.get', 'env')).toEqual({ web1: 'base' });
  // What salt-call saw of the config's grains, the daemon has too.
  expect(await fleet.ask('-G', 'role:db', 'grains.get', 'role')).toEqual({ web1: 'db' });
});

test('a refresh that waits long for its pillar is not taken for undelivered', async () => {
  const fleet = await scratchFleet({ master: { gather_job_timeout: 2 }, minions: ['web1'] });
  fleet.write({
    'pillar/top.sls': "base: {'*': [slow]}",
    'pillar/slow.sls': "slept: {{ salt['cmd.retcode']('sleep 5') }}",
  });
  expect(await fleet.ask('-t', '1', 'web1', 'saltutil.refresh_pillar')).toEqual({ web1: true });
});

test.each([
  ['forgets a promise', "Promise.reject(new Error('stray')); return { own: 1 };", 1],
  ['ends its process', "if (process.argv.includes('grains-process')) process.exit(3); return {};", ''],
])('a grains module that %s does not cost the daemon', async (_fault, body, own) => {
  const fleet = await scratchFleet({
    files: { 'salt/_grains/own.js': `export function own() { ${body} }` },
    minions: ['web1'],
  });
  expect((await fleet.salt('web1', 'saltutil.sync_grains')).status).toBe(0);
  expect(await fleet.ask('web1', 'grains.get', 'own')).toEqual({ web1: own });
  expect(fleet.daemons.web1.child.exitCode).toBeNull();
});

test('a pillar file reads the mine through a runner, and the mine is sent again for a key that is accepted anew', async () => {
  const pillar = "peers: {{ salt['saltutil.runner']('mine.get', tgt='*', fun='name') | json }}\ncli: {{ opts.__cli }}";
  const fleet = await scratchFleet({ files: { 'pillar/top.sls': "base: {'*': [p]}", 'pillar/p.sls': pillar } });
  fleet.startMinion('web1', { mine_functions: { name: [{ mine_function: 'grains.get' }, 'id'] } });
  const isMined = async () => (await fleet.runner('mine.get', '*', 'name')).web1;
  await eventually(isMined);
  expect(await fleet.ask('web1', 'pillar.items')).toEqual({ web1: { peers: { web1: 'web1' }, cli: 'salt-master' } });
  await fleet.run('salt-key', '-y', '-d', 'web1');
  await eventually(isMined);
});

test('salt-cp -C copies a folder, and the store keeps none of its bytes', async () => {
  const fleet = await scratchFleet({ files: { 'from/d/note': 'carried-text' }, minions: ['web1'] });
  mkdirSync(join(fleet.root, 'from/d/empty'));
  expect((await fleet.run('salt-cp', '-C', 'web1', join(fleet.root, 'from/d'), join(fleet.root, 'to'))).status).toBe(0);
  expect([fleet.read('to/d/note'), statSync(join(fleet.root, 'to/d/empty')).isDirectory()]).toEqual([
    'carried-text',
    true,
  ]);
  expect(fleet.read('master/var/lib/saltern/master/store.db-wal')).not.toContain('carried-text');
});
