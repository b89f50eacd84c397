import { silentLog } from '@saltern/config';
import { describe, onTestFinished } from 'vitest';
import { storeFile } from '../../packages/fleet/store/src/database.ts';
import { openStore } from '../../packages/fleet/store/src/index.ts';
import { connectForUpkeep } from '../../packages/fleet/store/src/postgres.ts';
import { connectToFile } from '../../packages/fleet/store/src/sqlite/connection.ts';
import { sharedPostgres } from './postgres.ts';
import { scratchFolder } from './scratch.ts';

export const bytes = (...values) => Buffer.from(values);
export const job = (jid, more) => ({
  jid,
  parent: null,
  request: bytes(1),
  plan: bytes(),
  status: 'running',
  reason: null,
  created_ms: 1.7e12,
  finished_ms: null,
  ...more,
});
export const target = (minion, position = 0) => ({
  minion,
  position,
  batch_group: '',
  condition: 'waiting',
  hold: null,
  failed: 0,
});

export async function all(rows) {
  const found = [];
  for await (const row of rows) found.push(row);
  return found;
}

/** Where a store is or will be: in `folder`, or at `url` if there is one. Its keys are in `pki`. */
export function storePlace(url, folder = scratchFolder(), pki = scratchFolder()) {
  const settings = { data_dir: folder, pki_dir: pki, store: url };
  return {
    url,
    folder,
    pki,
    settings,
    async open(log = silentLog) {
      const store = await openStore(settings, log);
      onTestFinished(() => store.close());
      return store;
    },
    /** Runs a query made with Kysely's `sql`, and gives the rows. */
    async ask(query) {
      const db = url ? connectForUpkeep(url) : connectToFile(storeFile(folder));
      return (await query.execute(db).finally(() => db.destroy())).rows;
    },
  };
}

/** Declares the same tests for each database. `opened()` gives an empty store, and `newPlace()` a place for one. */
export function onBothDatabases(declare, server = sharedPostgres()) {
  const using = (newPlace) => () => declare({ newPlace, opened: async () => (await newPlace()).open() });
  describe(
    'on SQLite',
    using(async () => storePlace()),
  );
  describe(
    'on PostgreSQL',
    { tags: 'postgres' },
    using(async () => storePlace(await (await server()).newDatabase())),
  );
}
