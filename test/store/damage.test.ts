import {
  closeSync,
  cpSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { loggerOf, silentLog } from '@saltern/config';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { backUpStore, checkStore, copyStore, repairStore, storeFile } from '../../packages/fleet/store/src/tools.ts';
import { command, eventually, scratchFleet } from '../support/fleet.ts';
import { sharedPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { all, bytes, job, onBothDatabases, storePlace, target } from '../support/store.ts';
import { DATA_DIR, PKI_DIR } from './released.ts';

const PAGE_BYTES = 4096;
const JIDS = Array.from({ length: 60 }, (_, index) => String(100 + index));
const KEY = { minion: 'web', status: 'accepted', public_key: 'key' };
const RETURNED = { condition: 'returned', hold: null, failed: 0, result: Buffer.alloc(900, 'x') };
const server = sharedPostgres();

const repair = (place, newKeys) => repairStore(place.settings, { log: silentLog, newKeys });
const statusesIn = async ({ jobs }) => (await jobs.unfinished()).map(({ status }) => status);
/** libsql keeps a closed file open, with its pages in memory, so what is to be damaged is a copy. */
function copyOf({ folder, pki }) {
  const place = storePlace(undefined, scratchFolder(), pki);
  for (const name of ['store.db', 'store.progress']) cpSync(join(folder, name), join(place.folder, name));
  return place;
}

/** One key, sixty finished jobs over many pages, and the unfinished job 999. */
async function filled(place = storePlace()) {
  const store = await place.open();
  await store.minions.saveKeys('web', [KEY]);
  await Promise.all(
    JIDS.map((jid) => store.jobs.create(job(jid, { finished_ms: 1 }), [{ ...target('web'), ...RETURNED }])),
  );
  await store.jobs.create(job('999'), [target('web')]);
  await store.close();
  return place;
}

function zero(file, page) {
  const descriptor = openSync(file, 'r+');
  writeSync(descriptor, Buffer.alloc(PAGE_BYTES), 0, PAGE_BYTES, (page - 1) * PAGE_BYTES);
  closeSync(descriptor);
}

const pagesIn = (place) => place.ask(sql`select name, pageno, pagetype from dbstat order by pageno`);

async function damagedIn(name, type = 'leaf', nth = 0) {
  const sound = await filled();
  const pages = (await pagesIn(sound)).filter((page) => page.name === name && page.pagetype === type);
  const place = copyOf(sound);
  zero(storeFile(place.folder), pages.at(nth).pageno);
  return place;
}

test('whichever page of the history is damaged, the backup has the keys, and the master takes and lists jobs', async () => {
  const sound = await filled();
  const pages = (await pagesIn(sound)).filter(({ name }) => /jobs|targets|runs/.test(name));
  const kinds = new Map(pages.map((page) => [`${page.name} ${page.pagetype}`, page.pageno]));
  expect(kinds.size).toBeGreaterThan(10);
  for (const [kind, page] of kinds) {
    const [place, backup] = [copyOf(sound), storePlace(undefined, undefined, sound.pki)];
    zero(storeFile(place.folder), page);
    expect(await checkStore(place.settings), kind).not.toEqual([]);
    await backUpStore({ file: storeFile(place.folder) }, storeFile(backup.folder));
    expect(await checkStore(backup.settings), kind).toEqual([]);
    expect(await backup.ask(sql`select * from keys`), kind).toEqual([KEY]);

    const { jobs, minions } = await place.open();
    await jobs.saveTarget('999', 'web', RETURNED);
    expect(await jobs.create(job('new'), [target('web')]), kind).toBe(true);
    await jobs.saveTarget('new', 'web', RETURNED);
    expect((await all(jobs.all()))[0].jid, kind).toBe('new');
    expect(await all(jobs.resultsOf('new')), kind).toMatchObject([RETURNED]);
    expect(await minions.keys(), kind).toEqual([KEY]);
  }
});

test('a repair loses only the rows of the damaged page, names them, and keeps the original', async () => {
  const place = await damagedIn('targets', 'leaf', 3);
  const before = readFileSync(storeFile(place.folder));
  const { losses, kept } = await repair(place);
  expect(losses).toEqual([{ table: 'targets', names: ['112', '113', '114', '115'] }]);
  expect(readFileSync(kept).equals(before)).toBe(true);
  expect(await place.ask(sql`select count(*) as n from targets`)).toEqual([{ n: 57 }]);
  expect(await repair(place)).toBeUndefined();
  expect(await statusesIn(await place.open())).toEqual(['stopping']);
});

test('a damaged index costs nothing', async () => {
  const place = await damagedIn('sqlite_autoindex_keys_1');
  expect((await repair(place)).losses).toEqual([]);
  const store = await place.open();
  expect([await store.minions.keys(['web']), await statusesIn(store)]).toEqual([[KEY], ['running']]);
});

test('a master gives up no key by itself', async () => {
  const place = await damagedIn('keys');
  await expect((await place.open()).minions.keys()).rejects.toMatchObject({
    message: expect.stringContaining("would lose minions' keys: 1 (web)"),
    hint: expect.stringContaining('saltern store repair'),
  });
  expect(readdirSync(place.folder).filter((name) => /damaged|rebuilt/.test(name))).toEqual([]);
});

test.each([
  ['gone', (file) => rmSync(file), 'empty or gone', []],
  ['empty', (file) => truncateSync(file), 'empty or gone', []],
  ['cut short', (file) => truncateSync(file, statSync(file).size - 5 * PAGE_BYTES - 1), 'malformed', [KEY]],
  ['without its first page', (file) => zero(file, 1), 'not a database', []],
])('a store that is %s is refused until it is repaired', async (_how, harm, cause, keysLeft) => {
  const place = copyOf(await filled());
  const file = storeFile(place.folder);
  harm(file);
  const sizeOf = () => statSync(file, { throwIfNoEntry: false })?.size;
  const size = sizeOf();
  await expect(place.open()).rejects.toMatchObject({
    message: expect.stringContaining(cause),
    hint: expect.stringContaining('saltern store repair'),
  });
  expect(sizeOf()).toBe(size);
  expect(await checkStore(place.settings)).not.toEqual([]);
  await repair(place);
  expect(await (await place.open()).minions.keys()).toEqual(keysLeft);
});

onBothDatabases(({ newPlace }) => {
  test('a value that was changed, moved or written in clear is not believed, and hides no other', async () => {
    const place = await filled(await newPlace());
    await place.ask(sql`update jobs set request = (select request from jobs where jid = '101') where jid = '100'`);
    await place.ask(sql`update targets set result = ${bytes(0xc3)} where jid = '102'`);
    const logged = [];
    const store = await place.open(loggerOf((_level, text) => logged.push(text)));
    expect(await all(store.jobs.all())).toHaveLength(JIDS.length);
    expect(await all(store.jobs.resultsOf('102'))).toMatchObject([{ result: null }]);
    await expect(store.jobs.find('100')).rejects.toThrow('damaged value: jobs.request 100');
    expect(logged).toHaveLength(2);
    await store.close();

    expect(await checkStore(place.settings)).toEqual(['Damaged jobs: 1 (100)', "Damaged jobs' returns: 1 (102)"]);
    const { kept } = await eventually(() => repair(place).catch(() => {}));
    expect([existsSync(kept), await checkStore(place.settings)]).toEqual([true, []]);
  });

  test('lost keys are never replaced unasked, and new ones keep the accepted minions', async () => {
    const place = await filled(await newPlace());
    for (const [name, owner] of [
      ['saltern-store.key', 'store'],
      ['saltern-master.key', 'master'],
    ]) {
      rmSync(join(place.pki, name));
      await expect(place.open()).rejects.toThrow(`The ${owner}'s key is missing`);
    }
    await expect.poll(() => repair(place).catch(String)).toMatch("The master's key is missing");
    expect(readdirSync(place.pki)).toEqual([]);
    expect((await repair(place, true)).losses).toMatchObject([{ table: 'jobs' }]);
    const store = await place.open();
    expect([await store.minions.keys(), await all(store.jobs.all())]).toEqual([[KEY], []]);
  });
}, server);

describe('a job that was unfinished', () => {
  test('goes on after a restart, and is stopped in a backup that is put back', async () => {
    const place = await filled();
    expect(await statusesIn(await place.open())).toEqual(['running']);
    const restored = copyOf(place);
    rmSync(storeFile(restored.folder));
    await backUpStore({ file: storeFile(place.folder) }, storeFile(restored.folder));
    expect(await statusesIn(await restored.open())).toEqual(['stopping']);
  });

  test('is stopped in a plain copy of the file, once the master has gone on without it', async () => {
    const place = await filled();
    const restored = copyOf(place);
    await (await place.open()).close();
    cpSync(join(place.folder, 'store.progress'), join(restored.folder, 'store.progress'));
    expect(await statusesIn(await restored.open())).toEqual(['stopping']);
  });

  test('moves to PostgreSQL, and is stopped where that is loaded from a backup or turned back', {
    tags: 'postgres',
  }, async () => {
    const source = await filled();
    const inPostgres = async (file) => {
      const place = storePlace(await (await server()).newDatabase(), source.folder, source.pki);
      await copyStore(file, place.url, place.settings, silentLog);
      return place;
    };
    const moved = await inPostgres(storeFile(source.folder));
    expect(await statusesIn(await moved.open())).toEqual(['running']);
    const backup = join(scratchFolder(), 'backup.db');
    await backUpStore({ url: moved.url }, backup);
    await moved.ask(sql`update cluster_counters set value = value - 1`);
    expect(await statusesIn(await moved.open())).toEqual(['stopping']);
    expect(await statusesIn(await (await inPostgres(backup)).open())).toEqual(['stopping']);
  });
});

test('a restored master does not run a rollout again, and the commands mend what it cannot', async () => {
  const fleet = await scratchFleet({ minions: ['a', 'b'] });
  const store = (...args) => command('saltern', ['store', '-c', fleet.masterDir, ...args]).ended;
  const [file, backup] = [join(fleet.root, DATA_DIR, 'store.db'), join(fleet.root, 'backup.db')];
  const gated = `echo ran >>${fleet.root}/log; until [ -e ${fleet.root}/open ]; do sleep 0.05; done`;
  const jid = await fleet.submit('-b', '1', '*', 'cmd.run', gated);
  await eventually(() => fleet.lines('log').length === 1);
  expect((await store('backup', backup)).stdout).toContain(join(fleet.root, PKI_DIR));
  fleet.write({ open: '' });
  await fleet.untilStatus(jid, ({ status }) => status === 'complete');
  expect(await store('check')).toMatchObject({ status: 0, stdout: 'The store is sound.\n' });
  expect(await store('repair')).toMatchObject({ status: 1, stderr: expect.stringContaining('Stop the master first') });
  await fleet.daemons.master.stop();

  for (const side of ['', '-wal', '-shm']) rmSync(file + side);
  const gone = { status: 1, stderr: expect.stringContaining('empty or gone') };
  expect(await fleet.run('salt-master')).toMatchObject(gone);
  expect(await fleet.run('salt-key', '-L')).toMatchObject(gone);
  cpSync(backup, file);
  await fleet.startMaster();
  const { reason } = await fleet.untilStatus(jid, ({ status }) => status === 'halted');
  expect([reason, fleet.lines('log').length]).toEqual([expect.stringContaining('restored'), 2]);
});
