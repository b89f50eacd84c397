import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { job, storePlace } from '../../../../test/support/store.ts';

test('the store and its side files are private', async () => {
  const place = storePlace();
  await (await place.open()).jobs.create(job('1'), []);
  const modes = readdirSync(place.folder).map((name) => [name, statSync(join(place.folder, name)).mode & 0o777]);
  expect(Object.fromEntries(modes)).toEqual({
    'store.db': 0o600,
    'store.db-shm': 0o600,
    'store.db-wal': 0o600,
    'store.progress': 0o600,
  });
});

test('once it is closed, its one file holds everything', async () => {
  const place = storePlace();
  const store = await place.open();
  await store.jobs.create(job('1'), []);
  await store.close();
  const moved = scratchFolder({ 'store.db': readFileSync(join(place.folder, 'store.db')) });
  expect(await (await storePlace(undefined, moved, place.pki).open()).jobs.unfinished()).toMatchObject([
    { jid: '1', request: job('1').request },
  ]);
});

test.each(['wal', 'delete'])("no byte of a newer release's store changes, in journal mode %s", async (mode) => {
  const place = storePlace();
  await place.ask(sql`create table store_format as select 99 as version`);
  await place.ask(sql`pragma journal_mode = ${sql.raw(mode)}`);
  const before = readFileSync(join(place.folder, 'store.db'));
  await expect(place.open()).rejects.toThrow('This store has format 99');
  expect(readFileSync(join(place.folder, 'store.db')).equals(before)).toBe(true);
});

test('a file that is no store is refused by name', async () => {
  const folder = scratchFolder({ 'store.db': 'not a database '.repeat(100) });
  await expect(storePlace(undefined, folder).open()).rejects.toMatchObject({
    message: 'Cannot open the store: file is not a database',
    place: { file: join(folder, 'store.db') },
  });
});
