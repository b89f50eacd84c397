import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pack } from '@saltern/codecs';
import { readKeyFile } from '@saltern/keys';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { highstateOf } from '../../../../test/support/returns.ts';
import { all, job, onBothDatabases, storePlace, target } from '../../../../test/support/store.ts';
import { backUpStore } from './backup.ts';
import { Cipher } from './cipher.ts';
import { connectToFile } from './sqlite/connection.ts';

const MINIONS = Array.from({ length: 12 }, (_, number) => `m${number + 10}`);
const returnOf = (minion) => pack(highstateOf(minion, minion > 'm17' ? 'database' : 'web'));
const give = (store, minion, result = returnOf(minion)) =>
  store.jobs.saveTarget('1', minion, { condition: 'returned', hold: null, failed: 0, result });
/** True, false or null for each return. */
const readBack = async (store) =>
  (await all(store.jobs.resultsOf('1'))).map(({ minion, result }) => result && returnOf(minion).equals(result));

onBothDatabases(({ newPlace }) => {
  async function withJob() {
    const place = await newPlace();
    const store = await place.open();
    await store.jobs.create(job('1'), MINIONS.map(target));
    return { place, store };
  }

  test('returns take little room, in sizes that are rounded, and read back exactly', async () => {
    const { place, store } = await withJob();
    await Promise.all(MINIONS.slice(0, 4).map((minion) => give(store, minion)));
    for (const minion of MINIONS.slice(4)) await give(store, minion);
    const sizes = (await place.ask(sql`select result from targets`)).map(({ result }) => result.length);
    expect(sizes.filter((size) => size > 6000)).toHaveLength(2);
    expect(new Set(sizes.map((size) => size % 256)).size).toBe(1);
    expect(await readBack(await place.open())).toEqual(MINIONS.map(() => true));
    expect(returnOf('m12').equals((await store.jobs.resultOf('1', 'm12')).result)).toBe(true);
  });

  test('a write that is repeated spoils no return', async () => {
    const { store } = await withJob();
    for (const minion of [...MINIONS.slice(0, 3), ...MINIONS]) await give(store, minion);
    expect(await readBack(store)).toEqual(MINIONS.map(() => true));
  });

  test('a return is not stored against one that has been lost, and one that was is not made up', async () => {
    const { place, store } = await withJob();
    for (const minion of ['m10', 'm11']) await give(store, minion);
    await place.ask(sql`update targets set result = null where minion = 'm10'`);
    for (const minion of ['m12', 'm13']) await give(store, minion);
    expect((await readBack(store)).slice(0, 4)).toEqual([null, null, true, true]);
  });

  test('a large job is not seen until it is whole, and holds up no other', async () => {
    const store = await (await newPlace()).open();
    const minions = Array.from({ length: 4100 }, (_, number) => `m${number}`);
    const creating = store.jobs.create(job('1'), minions.map(target));
    await store.jobs.create(job('2'), []);
    const seen = [await store.jobs.find('1'), await store.jobs.orphans(), await store.jobs.endedSince(0)];
    expect(seen).toEqual([undefined, ['2'], []]);
    expect(await creating).toBe(true);
    expect(await store.jobs.find('1')).toEqual(job('1'));
    expect((await store.jobs.targetsOf('1')).map(({ minion }) => minion)).toEqual(minions);
    expect(await store.jobs.create(job('1'), minions.map(target))).toBe(false);
  });
});

test('a file with uncompressed returns, which could not shrink, opens whole and shrinks when they expire', async () => {
  const place = storePlace();
  const old = await place.open();
  await old.jobs.create(job('1', { finished_ms: 1 }), MINIONS.map(target));
  await old.jobs.create(job('2', { finished_ms: 1 }), [target('large')]);
  await old.close();
  const cipher = new Cipher(readKeyFile(join(place.pki, 'saltern-store.key'), 32));
  for (const [jid, minion, clear] of [
    ...MINIONS.map((minion) => ['1', minion, returnOf(minion)]),
    ['2', 'large', Buffer.alloc(8 * 2 ** 20)],
  ]) {
    const { result } = cipher.encrypt('targets', { jid, minion, result: clear });
    await place.ask(sql`update targets set result = ${result} where minion = ${minion}`);
  }
  const db = connectToFile(join(place.folder, 'store.db'));
  for (const text of ['pragma auto_vacuum = none', 'vacuum']) await sql.raw(text).execute(db);
  await db.destroy();
  const backup = storePlace();
  await backUpStore({ file: join(place.folder, 'store.db') }, join(backup.folder, 'store.db'));
  expect(await backup.ask(sql`pragma auto_vacuum`)).toEqual([{ auto_vacuum: 2 }]);

  const store = await place.open();
  const mib = () =>
    ['store.db', 'store.db-wal'].reduce((sum, name) => sum + statSync(join(place.folder, name)).size / 2 ** 20, 0);
  expect(await readBack(store)).toEqual(MINIONS.map(() => true));
  expect(mib()).toBeGreaterThan(8);
  while (await store.jobs.removeSome(2));
  let steps = 0;
  while (await store.shrink()) steps++;
  expect(steps).toBeGreaterThan(4);
  expect(steps).toBeLessThan(12);
  expect(mib()).toBeLessThan(1.5);
});
