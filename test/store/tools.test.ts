import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { unpack } from '@saltern/codecs';
import { silentLog } from '@saltern/config';
import { loadMasterKey } from '@saltern/keys';
import { toPlain } from '@saltern/values';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { connectToFile } from '../../packages/fleet/store/src/sqlite/connection.ts';
import { backUpStore, copyStore, storeFile } from '../../packages/fleet/store/src/tools.ts';
import { tablesOf } from '../../packages/fleet/store/src/transfer.ts';
import { command, scratchFleet } from '../support/fleet.ts';
import { PASSWORD, sharedPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { all, bytes, job, onBothDatabases, storePlace, target } from '../support/store.ts';
import { DATA_DIR, PKI_DIR } from './released.ts';

/** Written by release 0.1.0: five keys, two finished jobs, and a rollout that was stopped after its first minion. */
const FIRST_FORMAT = gunzipSync(readFileSync(join(import.meta.dirname, 'format-1.db.gz')));

const server = sharedPostgres();
const emptyDatabase = async () => storePlace(await (await server()).newDatabase());
const firstFormat = () => storePlace(undefined, scratchFolder({ 'store.db': FIRST_FORMAT }));
const nowhere = () => `postgres:///unused?host=${scratchFolder()}`;
const copy = (from, url) => copyStore(storeFile(from.folder), url, from.settings, silentLog);
const tablesIn = (place) => place.ask(sql`select tablename from pg_tables where schemaname = 'public'`);

async function expectFirstFormatWhole({ jobs, minions }) {
  const keys = (await minions.keys()).map(({ minion, status }) => `${minion} ${status}`);
  expect(keys.sort()).toEqual(['new1 pending', 'old1 rejected', 'web1 accepted', 'web2 accepted', 'web3 accepted']);
  const web2 = (await minions.data()).find(({ minion }) => minion === 'web2');
  expect(toPlain(unpack(web2.grains))).toMatchObject({ id: 'web2', role: 'web', os_family: 'Debian' });
  expect(toPlain(unpack(web2.pillar))).toEqual({ site: { name: 'Tromsø', node: 'web2' } });
  expect((await minions.mine('grains.get')).map(({ value }) => unpack(value))).toEqual(['web', 'web', 'web']);
  const [rollout, , echo] = await all(jobs.all());
  expect((await all(jobs.resultsOf(echo.jid))).map(({ result }) => unpack(result).get('value'))).toEqual([
    'før',
    'før',
    'før',
  ]);
  expect(await jobs.unfinished()).toEqual([rollout]);
  expect((await jobs.targetsOf(rollout.jid)).map(({ condition }) => condition)).toEqual([
    'returned',
    'waiting',
    'waiting',
  ]);
}

test('a store of the first format opens whole', async () => {
  await expectFirstFormatWhole(await firstFormat().open());
});

test('a master takes up the keys, jobs and rollout of a store of the first format, and is backed up', async () => {
  const fleet = await scratchFleet({
    files: { [`${DATA_DIR}/store.db`]: FIRST_FORMAT },
    master: { keep_jobs_seconds: 0 },
  });
  const [echo, , rollout] = Object.keys(await fleet.runner('jobs.list_jobs')).sort();
  expect(await fleet.runner('jobs.lookup_jid', echo)).toEqual({ web1: 'før', web2: 'før', web3: 'før' });
  expect(await fleet.runner('batch.status', rollout)).toMatchObject({ total: 3, Function: 'state.apply' });
  expect(await fleet.keys()).toMatchObject({ minions: ['web1', 'web2', 'web3'], minions_rejected: ['old1'] });

  const store = (...args) => command('saltern', ['store', '-c', fleet.masterDir, ...args]).ended;
  expect((await store('backup', join(fleet.root, 'backup.db'))).stdout).toMatch(/keys +5\n.*Backed up to/s);
  expect(await store('copy', nowhere())).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Stop the master first'),
  });
});

test('saltern store copy moves an older store whole, and leaves its file as it was', { tags: 'postgres' }, async () => {
  const place = await emptyDatabase();
  const root = scratchFolder({ [`${DATA_DIR}/store.db`]: FIRST_FORMAT });
  writeFileSync(join(root, 'master/master'), JSON.stringify({ root_dir: join(root, 'master'), store: place.url }));
  loadMasterKey(join(root, PKI_DIR));
  const { status, stdout, stderr } = await command('saltern', ['store', 'copy', '-c', join(root, 'master')]).ended;
  expect([status, stderr]).toEqual([0, expect.stringMatching(/^.*Encrypting the store.*\n$/)]);
  expect(stdout).toMatch(/targets +7\n.*and verified.*saltern-store.key/s);
  expect(stdout).not.toContain(PASSWORD);
  expect(readFileSync(join(root, DATA_DIR, 'store.db')).equals(FIRST_FORMAT)).toBe(true);
  await expectFirstFormatWhole(await storePlace(place.url, undefined, join(root, PKI_DIR)).open());
});

test('every table, with long rows and many, goes to PostgreSQL and back the same', { tags: 'postgres' }, async () => {
  const [source, place] = [storePlace(), await emptyDatabase()];
  const store = await source.open();
  await store.jobs.create(
    job('1'),
    Array.from({ length: 1100 }, (_, index) => target(`${'aA\0'[index % 3]}${index}`, index)),
  );
  for (const minion of ['a0', 'A1', 'a3']) {
    await store.jobs.saveTarget('1', minion, { ...target(minion), result: Buffer.alloc(3 * 2 ** 20, minion) });
  }
  await store.close();
  await source.ask(sql`delete from store_facts where name = 'database'`);
  const db = connectToFile(storeFile(source.folder));
  const tables = await tablesOf(db);
  for (const { name, columns } of tables) {
    const values = columns.map(({ type }) => ({ text: 'x', bytea: bytes(0, 1) })[type] ?? 1);
    const names = sql.join(columns.map((column) => sql.id(column.name)));
    await sql`insert into ${sql.id(name)} (${names}) values (${sql.join(values)})`.execute(db);
  }
  await db.destroy();

  const counts = await copy(source, place.url);
  expect(counts.size).toBe((await tablesIn(place)).length - 1);
  const back = storePlace();
  expect(await backUpStore({ url: place.url }, storeFile(back.folder))).toEqual({ counts });
  for (const { name, key } of tables) {
    const everything = sql`select * from ${sql.id(name)} order by ${sql.join(key.map((column) => sql.id(column)))}`;
    const [before, after] = [await source.ask(everything), await back.ask(everything)];
    expect(before.length).toBeGreaterThan(0);
    expect(isDeepStrictEqual(after, before), name).toBe(true);
  }
});

test('a database that a master uses, or that has rows, is refused', { tags: 'postgres' }, async () => {
  const [source, place] = [firstFormat(), await emptyDatabase()];
  const store = await place.open();
  await store.jobs.create(job('1'), []);
  await expect(copy(source, place.url)).rejects.toThrow('a master is using it');
  await store.close();
  await expect.poll(() => copy(source, place.url).catch(String)).toMatch('has rows');
  expect(await place.ask(sql`select jid from jobs union all select minion from keys`)).toEqual([{ jid: '1' }]);
});

test('a master that was pointed at PostgreSQL without a copy says so', { tags: 'postgres' }, async () => {
  const source = firstFormat();
  const warningsOf = async (place, pki) => {
    const warnings = [];
    await storePlace(place.url, source.folder, pki).open({ ...silentLog, warn: (text) => warnings.push(text) });
    return warnings;
  };
  expect(await warningsOf(await emptyDatabase())).toEqual([expect.stringContaining('saltern store copy')]);
  const copied = await emptyDatabase();
  await copy(source, copied.url);
  expect(await warningsOf(copied, source.pki)).toEqual([]);
  await expect(warningsOf(await emptyDatabase(), source.pki)).rejects.toMatchObject({
    hint: expect.stringContaining('saltern store copy'),
  });
});

test('a copy that fails half way leaves nothing', { tags: 'postgres' }, async () => {
  const [source, place] = [firstFormat(), await emptyDatabase()];
  await source.ask(sql`update targets set position = 'no number'`);
  await expect(copy(source, place.url)).rejects.toThrow('Cannot copy the store there');
  expect(await tablesIn(place)).toEqual([]);
});

test("a newer release's store, or none, is neither copied nor backed up", async () => {
  const [source, folder] = [firstFormat(), scratchFolder()];
  await source.ask(sql`insert into store_format values (99)`);
  for (const [file, cause] of [
    [storeFile(source.folder), 'This store has format 99'],
    [join(folder, 'absent.db'), 'there is no such file'],
  ]) {
    await expect(copyStore(file, nowhere(), source.settings, silentLog)).rejects.toThrow(cause);
    await expect(backUpStore({ file }, join(folder, 'backup.db'))).rejects.toThrow(cause);
  }
  expect(readdirSync(folder)).toEqual([]);
});

onBothDatabases(({ newPlace }) => {
  test('a backup made during writes is of one moment, is private, and replaces no file', async () => {
    const [place, backup] = [await newPlace(), storePlace()];
    const store = await place.open();
    const source = { file: storeFile(place.folder), url: place.url };
    let isDone = false;
    await store.jobs.create(job('0'), [target('a'), target('b')]);
    const writing = (async () => {
      for (let jid = 1; !isDone; jid++) await store.jobs.create(job(String(jid)), [target('a'), target('b')]);
    })();
    const { counts } = await backUpStore(source, storeFile(backup.folder)).finally(() => {
      isDone = true;
    });
    await writing;
    expect(counts.get('targets')).toBe(2 * counts.get('jobs'));
    expect(readdirSync(backup.folder)).toEqual(['store.db']);
    expect(statSync(storeFile(backup.folder)).mode & 0o777).toBe(0o600);
    await expect(backUpStore(source, storeFile(backup.folder))).rejects.toThrow('this file exists');
    expect(await (await storePlace(undefined, backup.folder, place.pki).open()).jobs.unfinished()).toHaveLength(
      counts.get('jobs'),
    );
  });
}, server);
