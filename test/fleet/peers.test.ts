import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { sessionAs } from '../support/bus.ts';
import { scratchFleet } from '../support/fleet.ts';

const callOf = (fun, args = [], kwargs = {}) => ({ fun, args, kwargs: mapping(kwargs) });

test('a minion gets only what `peer` and `peer_run` name, and the master says who calls', async () => {
  const fleet = await scratchFleet({
    files: { 'pillar/top.sls': "base: {'web1': [p]}", 'pillar/p.sls': 'word: apricot' },
    master: {
      peer: { 'lb\\d': ['test.ping', 'test.echo', 'publish.*', '@runner', { 'web*': ['test.arg'] }] },
      peer_run: { lb1: ['test.arg'] },
      publisher_acl_blacklist: { modules: ['test.echo'] },
    },
  });
  const offers = [];
  const web = await sessionAs(fleet, 'web1', {
    role: 'daemon',
    onJob(offer) {
      offers.push(offer);
      void web.request('return', { jid: offer.jid, result: { value: 'done', retcode: 0 } });
    },
  });
  await web.request('grains', { grains: mapping(), recompile: true });
  await web.request('ready', { held: [] });
  const [lb1, lb2, lb10] = await Promise.all(['lb1', 'lb2', 'lb10'].map((id) => sessionAs(fleet, id)));
  const publish = (from, target, call, targetType = 'glob') =>
    from.request('publish', { target, targetType, call, timeoutMs: 30_000 });

  const { jid, returns } = await publish(lb1, 'web*', callOf('test.arg', [], { a: 1, __pub_id: 'ca' }));
  expect(returns).toMatchObject([{ minion: 'web1', value: 'done', retcode: 0 }]);
  expect(offers).toMatchObject([{ peer: 'lb1', calls: [{ kwargs: mapping({ a: 1 }) }] }]);
  expect((await fleet.runner('jobs.list_job', jid)).User).toBe('peer:lb1');
  expect((await publish(lb1, 'word:apricot', callOf('test.ping'), 'pillar')).returns).toHaveLength(1);

  const refused = await Promise.all([
    publish(lb10, 'web1', callOf('test.ping')),
    publish(lb1, 'web1', callOf('test.ping2')),
    publish(lb1, '*', callOf('test.arg')),
    publish(lb1, 'web1', callOf('test.echo', ['barred'])),
    publish(lb1, 'web1', callOf('publish.publish')),
    publish(lb1, 'word:ap*', callOf('test.ping'), 'pillar'),
    lb2.request('runner', { call: callOf('test.arg'), timeoutMs: 0 }),
    lb1.request('runner', { call: callOf('test.arg2'), timeoutMs: 0 }),
  ]);
  for (const { refusal } of refused) expect(refusal).toContain('Authorization error');
  expect(offers).toHaveLength(2);
  expect(await lb1.request('runner', { call: callOf('test.arg', [1]), timeoutMs: 0 })).toMatchObject({ success: true });

  const piece = { path: 'a', transfer: '0'.repeat(32), offset: 0, chunk: Buffer.from('x'), isLast: true };
  await expect(lb1.request('push', piece)).rejects.toThrow("'file_recv' is off");
});

test("a pushed file appears whole, in its minion's folder alone, and within the limit", async () => {
  const fleet = await scratchFleet({
    files: { 'logs/a.log': 'a', 'logs/deep/b.log': '', 'logs/c.txt': 'c' },
    master: { file_recv: true, file_recv_max_size: 3 },
  });
  const stored = (...names) => join(fleet.masterDir, 'var/cache/salt/master/minions', ...names);
  const session = await sessionAs(fleet, 'db1');
  const push = (path, offset = 0) =>
    session.request('push', { path, transfer: '0'.repeat(32), offset, chunk: Buffer.from('x'), isLast: true });
  for (const path of ['../x', 'a/../../x', '/etc/x', '', 'a//b', 'a\0b'])
    await expect(push(path)).rejects.toThrow('not a plain relative path');
  await expect(push('gap', 5)).rejects.toThrow('An earlier piece');
  expect(readdirSync(stored('db1'), { recursive: true })).toEqual(['incoming']);

  fleet.configure('web1');
  const call = async (...args) => JSON.parse((await fleet.call('web1', ...args)).stdout).local;
  const [core, bytes] = [join(fleet.root, 'core'), randomBytes(2.5 * 2 ** 20)];
  writeFileSync(core, bytes);
  expect(await call('cp.push', core, 'upload_path=/core', 'remove_source=True')).toBe(true);
  expect(existsSync(core)).toBe(false);
  writeFileSync(core, Buffer.alloc(3 * 2 ** 20 + 1));
  expect(await call('cp.push', core, 'upload_path=/core', 'remove_source=True')).toBe(false);
  expect(existsSync(core)).toBe(true);
  expect(readFileSync(stored('web1/files/core')).equals(bytes)).toBe(true);
  // The folders above may be Salt's, which anyone can enter.
  expect(statSync(stored('web1/files/core')).mode & 0o777).toBe(0o600);

  expect(await call('cp.push_dir', join(fleet.root, 'logs'), 'glob=*.log', 'upload_path=/l')).toBe(true);
  expect(readdirSync(stored('web1'), { recursive: true }).sort()).toEqual([
    'files',
    'files/core',
    'files/l',
    'files/l/a.log',
    'files/l/deep',
    'files/l/deep/b.log',
    'incoming',
  ]);
});
