import { inspect } from 'node:util';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../../../test/support/fleet.ts';
import { askPostgres, PASSWORD, sharedPostgres } from '../../../../test/support/postgres.ts';
import { job, storePlace, target } from '../../../../test/support/store.ts';
import { StoreAwayError } from './database.ts';
import { publicName } from './postgres/address.ts';
import { Pool } from './postgres/pool.ts';

const server = sharedPostgres();
const newPlace = async (how) => storePlace(await (await server()).newDatabase(how));

test.each([
  ['postgres://salt:secret@db:5433/fleet', 'postgres://salt@db:5433/fleet'],
  ['postgresql://salt:p@ss:word@[::1]/fleet?sslmode=verify-full', 'postgresql://salt@[::1]/fleet'],
  ['postgres:///fleet?host=/run/postgresql&password=secret', 'postgres:///fleet'],
])('%s is called %s', (url, name) => expect(publicName(url)).toBe(name));

test.each([
  'postgres://salt:12/secret@db/fleet',
  'postgres://salt:12?secret@db/x',
  'postgres://salt:secret/x',
  'secret',
])('%s is refused without being repeated', (url) =>
  expect(() => publicName(url)).toThrow(/^The store's URL does not have the form postgres:\/\/USER/),
);

test('masters that start together migrate once, and all text sorts by its bytes', { tags: 'postgres' }, async () => {
  const place = await newPlace();
  await Promise.all(Array.from({ length: 4 }, () => place.open()));
  const versions = await place.ask(sql`select version from store_format order by version`);
  expect(versions).toEqual(versions.map((_, index) => ({ version: index + 1 })));
  const unlikeSqlite = sql`select table_name, column_name from information_schema.columns where table_schema = 'public'
    and table_name <> 'store_format' and data_type not in ('bytea', 'bigint', 'double precision')
    and collation_name is distinct from 'C'`;
  expect(await place.ask(unlikeSqlite)).toEqual([]);
});

test('a failure to open names the store and the cause, and never the password', { tags: 'postgres' }, async () => {
  const { url, port } = await server();
  const latin = await newPlace("encoding 'LATIN1' template template0");
  for (const [wrong, cause] of [
    [url.replace(PASSWORD, `${PASSWORD}2`), 'password authentication failed'],
    [`${url}2`, 'database "postgres2" does not exist'],
    [`${url}?sslrootcert=/nowhere/ca.pem`, '/nowhere/ca.pem'],
    [`${url}?sslmode=verify-full`, 'does not support SSL'],
    [latin.url, 'encoding LATIN1'],
  ]) {
    const error = await storePlace(wrong)
      .open()
      .catch((thrown) => thrown);
    expect(error.message).toContain(cause);
    expect(error).not.toBeInstanceOf(StoreAwayError);
    expect(error.place.file).toContain(`postgres://saltern@127.0.0.1:${port}/`);
    expect(inspect(error, { depth: 10 })).not.toContain(PASSWORD);
  }
});

test('while the server is away new work is refused; what must be kept, and notices, resume', {
  tags: 'postgres',
}, async () => {
  const place = await newPlace();
  const [one, other] = [await place.open(), await place.open()];
  const heard = [];
  await one.notices.listen('wake', { onNotice: (text) => heard.push(text), onResumed: () => heard.push('resumed') });
  await one.jobs.create(job('1'), [target('a')]);
  await other.notices.send('wake', 'be\0fore');
  await eventually(() => heard.length === 1);

  await (await server()).kill();
  await expect(one.jobs.create(job('2'), [])).rejects.toThrow('PostgreSQL cannot be reached');
  await expect(one.jobs.find('1')).rejects.toThrow('PostgreSQL cannot be reached');
  const kept = one.jobs.saveTarget('1', 'a', { condition: 'returned', hold: null, failed: 0 });
  await (await server()).start();
  await kept;
  await eventually(() => heard.length === 2);
  await other.notices.send('wake', 'after');
  await eventually(() => heard.length === 3);
  expect(heard).toEqual(['be\0fore', 'resumed', 'after']);
  expect(await other.jobs.targetsOf('1')).toMatchObject([{ condition: 'returned' }]);
});

test('a lease is renewed, and a job stored, however many reads wait', { tags: 'postgres' }, async () => {
  const place = await newPlace();
  const store = await place.open();
  await store.cluster.join('lease', 'a', 9000);
  const pool = new Pool({ url: place.url, application: 'test', silenceMs: 60_000 }, 1);
  onTestFinished(() => pool.end());
  const blocker = await pool.connect();
  await blocker.query('begin; lock table keys', []);
  const reads = Promise.all(Array.from({ length: 50 }, () => store.minions.keys()));
  expect(await store.cluster.renew('lease', 9000)).toBe(true);
  expect(await store.jobs.create(job('1'), [target('a')], 'lease')).toBe(true);
  await blocker.query('commit', []);
  expect(await reads).toHaveLength(50);
});

test('a frozen server fails a query, and one that is only busy fails none', { tags: 'postgres' }, async () => {
  const { url, freeze, thaw } = await server();
  const pool = new Pool({ url, application: 'test', silenceMs: 1500 }, 2);
  onTestFinished(() => pool.end());
  const ask = async (text) => {
    const client = await pool.connect();
    return client.query(text, []).finally(client.release);
  };
  expect(await Promise.all(Array.from({ length: 80 }, () => ask('select pg_sleep(0.05)')))).toHaveLength(80);
  freeze();
  await expect(ask('select 1').finally(thaw)).rejects.toThrow('PostgreSQL cannot be reached: no answer in 1.5 seconds');
  expect((await ask('select 1 as one')).rows).toEqual([{ one: 1 }]);
});

test('a master that stalls in a transaction loses its locks, and cannot commit', { tags: 'postgres' }, async () => {
  const { url } = await server();
  const pool = new Pool({ url, application: 'test', silenceMs: 1500 }, 1);
  onTestFinished(() => pool.end());
  const stalled = await pool.connect();
  await stalled.query('begin; select pg_advisory_xact_lock(1)', []);
  await askPostgres(url, 'select pg_advisory_xact_lock(1)');
  await expect(stalled.query('commit', [])).rejects.toThrow('PostgreSQL cannot be reached');
});
