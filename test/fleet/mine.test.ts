import { mapping, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { sessionAs } from '../support/bus.ts';
import { scratchFleet } from '../support/fleet.ts';

/** A session that has sent its grains and, under the name `ip`, its id. */
async function member(fleet, id, { grains = {}, allow } = {}) {
  const session = await sessionAs(fleet, id);
  await session.request('grains', { grains: mapping(grains), recompile: false });
  await session.request('changeMine', { remove: [], store: [{ name: 'ip', value: id, allow }] });
  return async (target, type = 'glob') =>
    Object.keys(toPlain((await session.request('readMine', { target, type, names: ['ip'] })).entries).ip ?? {});
}

test('neither slow unpacking nor a pattern that is stopped costs an entry, or a later message', async () => {
  const fleet = await scratchFleet();
  const bulk = Array.from({ length: 100_000 }, () => ({ r: { a: [1] } }));
  const grains = { role: 'web', long: 'a'.repeat(60), bulk };
  const read = await member(fleet, 'web1', { grains, allow: { target: 'role:web', type: 'grain' } });
  await expect(read('not P@long:(a+)+b', 'compound')).rejects.toThrow('takes too long');
  expect(await read('role:web', 'grain')).toEqual(['web1']);
});

test('an entry that cannot be decided is left out and named, and never leaves an empty answer', async () => {
  const files = { 'pillar/top.sls': "base: {'*': [role], db1: [gone]}", 'pillar/role.sls': 'role: web' };
  const fleet = await scratchFleet({ files });
  const read = await member(fleet, 'web1', { allow: { target: 'not I@role:db', type: 'compound' } });
  const readAsDb = await member(fleet, 'db1');
  await member(fleet, 'typo', { allow: { target: 'not N@gone', type: 'compound' } });
  expect(await read('not I@role:db', 'compound')).toEqual(['web1']);
  await expect(read('db* and I@role:web', 'compound')).rejects.toThrow("'ip' of ['db1']");
  await expect(readAsDb('web1')).rejects.toThrow("lacks this minion's");
  await expect.poll(() => fleet.daemons.master.seen.stderr).toMatch(/'ip' of typo is kept from web1.*'gone'/);
});

test('a slow allow_tgt is an error and no empty answer, and is tried once for all who share it', async () => {
  const fleet = await scratchFleet();
  for (const id of ['web1', 'web2']) await member(fleet, id, { allow: { target: 'long:(a+)+b', type: 'grain_pcre' } });
  const read = await member(fleet, 'lb', { grains: { long: 'a'.repeat(60) } });
  await expect(read('web*')).rejects.toThrow("'ip' of ['web1', 'web2']");
  await fleet.daemons.master.stop('SIGTERM');
  expect((await fleet.daemons.master.ended).stderr.match(/is kept from lb/g)).toHaveLength(1);
});

test.each([
  [{ 'lb.*': ['i.'], 'web.*': ['other'] }, ['lb1', 'web1']],
  [null, []],
])('mine_get: %j limits minions, and not the operator', async (mine_get, seenByLb) => {
  const fleet = await scratchFleet({ master: { mine_get } });
  const [readAsLb, readAsWeb] = [await member(fleet, 'lb1'), await member(fleet, 'web1')];
  expect([await readAsLb('*'), await readAsWeb('*')]).toEqual([seenByLb, []]);
  expect(await fleet.runner('mine.get', 'web1', 'ip')).toEqual({ web1: 'web1' });
});

test('mine.send keeps the allow_tgt of a configured entry, and refuses one that is empty', async () => {
  const fleet = await scratchFleet();
  const read = await member(fleet, 'web2');
  fleet.configure('web1', { mine_functions: { ip: [{ mine_function: 'test.echo', allow_tgt: 'lb*' }, '10.0.0.1'] } });
  expect((await fleet.call('web1', 'mine.send', 'ip')).status).toBe(0);
  expect([await fleet.runner('mine.get', 'web1', 'ip'), await read('web1')]).toEqual([{ web1: '10.0.0.1' }, []]);
  const { stdout, stderr } = await fleet.call('web1', 'mine.send', 'ip', 'allow_tgt=None');
  expect(stdout + stderr).toContain('allow_tgt is empty');
});

test('a shared answer is for those alone who may see it, and follows the mine, the grains and the keys', async () => {
  const fleet = await scratchFleet();
  const db = await sessionAs(fleet, 'db1');
  const setRole = (role) => db.request('grains', { grains: mapping({ role }), recompile: false });
  const send = (value) => db.request('changeMine', { remove: [], store: [{ name: 'ip', value }] });
  const large = 'x'.repeat(900_000);
  await setRole('db');
  await send(large);
  const readAsWeb = await member(fleet, 'web1');
  const readAsDb = await member(fleet, 'db2', { grains: { role: 'db' }, allow: { target: 'db*', type: 'glob' } });
  const readers = [readAsWeb, readAsDb, readAsWeb, readAsDb];
  const expected = [['db1'], ['db1', 'db2'], ['db1'], ['db1', 'db2']];
  expect(await Promise.all(readers.map((read) => read('role:db', 'grain')))).toEqual(expected);

  const query = { target: 'role:db', type: 'grain', names: ['ip'] };
  const own = async () => toPlain((await db.request('readMine', query)).entries).ip.db1;
  expect(await own()).toBe(large);
  await send('small');
  expect(await own()).toBe('small');
  await setRole('spare');
  expect(await readAsDb('role:db', 'grain')).toEqual(['db2']);
  expect(await readAsWeb('db*')).toEqual(['db1']);
  await fleet.run('salt-key', '-y', '-d', 'db1');
  expect(await readAsWeb('db*')).toEqual([]);
});
