import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { unpack } from '@saltern/codecs';
import { loggerOf, silentLog } from '@saltern/config';
import { KEY_BYTES, masterKeyFile, readKeyFile } from '@saltern/keys';
import { toPlain } from '@saltern/values';
import { sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Cipher } from '../../packages/fleet/store/src/cipher.ts';
import { migrate } from '../../packages/fleet/store/src/migrations/index.ts';
import { Connection } from '../../packages/fleet/store/src/postgres/connection.ts';
import { connectForUpkeep } from '../../packages/fleet/store/src/postgres.ts';
import { withStoreFile } from '../../packages/fleet/store/src/sqlite.ts';
import { copyStore, storeFile } from '../../packages/fleet/store/src/tools.ts';
import { tablesOf, transfer } from '../../packages/fleet/store/src/transfer.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';
import { sharedPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { all, storePlace } from '../support/store.ts';
import { DATA_DIR, foundIn, PKI_DIR, releasedFiles, SECRETS } from './released.ts';

const server = sharedPostgres();

function releasedPlace(url) {
  const root = scratchFolder(releasedFiles());
  return storePlace(url, join(root, DATA_DIR), join(root, PKI_DIR));
}

/** The same rows in PostgreSQL, with the master's key beside them, as a cluster of that format had it. */
async function releasedCluster() {
  const place = releasedPlace(await (await server()).newDatabase());
  const db = connectForUpkeep(place.url);
  await db.transaction().execute(async (trx) => {
    await migrate(trx, 'test', 5);
    await withStoreFile(storeFile(place.folder), async (file) => transfer(await tablesOf(file), file, trx));
    const key = readKeyFile(masterKeyFile(place.pki), KEY_BYTES);
    await sql`insert into cluster_secrets values ('master key', ${key})`.execute(trx);
  });
  await sql`analyze`.execute(db).finally(() => db.destroy());
  for (const side of ['', '-wal']) rmSync(storeFile(place.folder) + side);
  return place;
}

async function expectWhole({ minions, jobs, runs }) {
  const shown = (bytes) => JSON.stringify(toPlain(unpack(bytes)));
  expect(await minions.keys()).toMatchObject([{ minion: 'web1', status: 'accepted' }]);
  const [{ grains, pillar }] = await minions.data();
  expect([shown(grains), shown(pillar)]).toEqual([
    expect.stringContaining('rye-bread-9'),
    '{"password":"plum-jam-42"}',
  ]);
  expect(shown((await minions.mine('secret'))[0].value)).toBe('"plum-jam-42"');
  const history = await all(jobs.all());
  const withPassword = history.find(({ request }) => shown(request).includes('fig-tart-77'));
  expect(shown((await all(jobs.resultsOf(withPassword.jid)))[0].result)).toContain('fig-tart-77');
  expect(await jobs.unfinished()).toMatchObject([{ status: 'running' }]);
  const [{ jid }] = await all(runs.all());
  expect(shown((await runs.find(jid)).result)).toContain('pear-flan-5');
}

test("a master and a minion go on with the last release's store, keys, outbox, grains and tokens", async () => {
  const files = releasedFiles();
  const pillar = { 'pillar/top.sls': "base: {'*': [db]}", 'pillar/db.sls': 'password: kiwi-bun-1' };
  const fleet = await scratchFleet({
    files: { ...files, ...pillar },
    master: { auto_accept: false, keep_jobs_seconds: 0 },
  });
  await expect.poll(() => fleet.daemons.master.seen.stderr).toContain('Back up saltern-store.key');
  expect(await fleet.runner('cache.pillar', 'web1')).toMatchObject({ web1: { password: 'plum-jam-42' } });
  fleet.startMinion('web1', { grains: { tier: 'configured' } });
  const returnOf = async (fun) =>
    Object.values(await fleet.runner('jobs.last_run', `function=${fun}`))[0]?.Result.web1?.return;
  expect(await eventually(() => returnOf('cmd.run'))).toBe('from the outbox');
  expect(await eventually(() => returnOf('test.echo'))).toBe('from the schedule');
  expect(await fleet.ask('web1', 'grains.item', 'role', 'tier')).toEqual({ web1: { role: 'web', tier: 'changed' } });

  fleet.write({ 'salt/open.sls': `ROOT/opened: {file.managed: [contents: '${files.token.toString().trim()}']}` });
  await fleet.salt('web1', 'state.apply', 'open');
  expect(fleet.read('opened')).toBe('lime-curd-8\n');
  expect(await fleet.ask('web1', 'pillar.items')).toEqual({ web1: { password: 'kiwi-bun-1' } });
  expect(foundIn(fleet.masterDir, [...SECRETS, 'kiwi-bun-1'])).toEqual([]);
  for (const [path, bytes] of Object.entries(files).filter(([name]) => name.includes('/pki/')))
    expect(readFileSync(join(fleet.root, path))).toEqual(bytes);
});

test('encryption that is cut short goes on at the next start, and leaves no clear text in any file', async () => {
  const place = releasedPlace();
  expect(foundIn(place.folder)).toEqual(SECRETS);
  const { encrypt } = Cipher.prototype;
  const failing = vi.spyOn(Cipher.prototype, 'encrypt').mockImplementation(function (table, row) {
    if (table === 'targets') throw new Error('power cut');
    return encrypt.call(this, table, row);
  });
  await expect(place.open()).rejects.toThrow('power cut');
  failing.mockRestore();
  await expectWhole(await place.open());
  expect(foundIn(place.folder)).toEqual([]);
});

test('an older store that comes without its key says so', async () => {
  const place = releasedPlace();
  rmSync(masterKeyFile(place.pki));
  const logged = [];
  await place.open(loggerOf((level, text) => logged.push(`${level} ${text}`)));
  expect(logged).toContainEqual(
    expect.stringMatching(/^error .*saltern-master.key was missing, and a new one was made/),
  );
});

test("a cluster's tables lose their clear text and the master's key, once no old master uses them", {
  tags: 'postgres',
}, async () => {
  const place = await releasedCluster();
  const key = readKeyFile(masterKeyFile(place.pki), KEY_BYTES);
  async function inTables() {
    await place.ask(sql`checkpoint`);
    const files = await place.ask(sql`select pg_read_binary_file(pg_relation_filepath(oid)) as bytes from pg_class
      where relkind in ('r', 't') and oid >= 16384`);
    const statistics = await place.ask(sql`select concat(histogram_bounds, most_common_vals) as text from pg_stats`);
    const holds = (secret) =>
      files.some(({ bytes }) => bytes.includes(secret)) ||
      statistics.some(({ text }) => text.includes(Buffer.from(secret).toString('hex')));
    return [...SECRETS, key].filter(holds);
  }
  expect(await inTables()).toHaveLength(5);

  const old = await Connection.open({ url: place.url, application: 'saltern master', silenceMs: 60_000 });
  onTestFinished(() => old.close());
  await expect(place.open()).rejects.toThrow('while a master of an older release uses it');
  old.close();
  rmSync(masterKeyFile(place.pki));
  await expectWhole(await eventually(() => place.open().catch(() => undefined)));
  expect(readKeyFile(masterKeyFile(place.pki), KEY_BYTES)).toEqual(key);
  expect(await inTables()).toEqual([]);

  const other = releasedPlace(place.url);
  await expect(other.open()).rejects.toMatchObject({
    message: "The store's key is missing",
    hint: expect.stringContaining('saltern-store.key from the pki_dir of another master'),
  });
  expect(existsSync(join(other.pki, 'saltern-store.key'))).toBe(false);
});

test('an older store is encrypted on its way to PostgreSQL', { tags: 'postgres' }, async () => {
  const place = releasedPlace(await (await server()).newDatabase());
  await copyStore(storeFile(place.folder), place.url, place.settings, silentLog);
  expect(await place.ask(sql`select minion from minion_data where position('plum-jam' in pillar) > 0`)).toEqual([]);
  await expectWhole(await place.open());
});
