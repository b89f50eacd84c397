import type { Logger } from '@saltern/config';
import type { Kysely } from 'kysely';
import { explaining, type StorePlace, storeFile } from './database.ts';
import { formatOf } from './migrations/index.ts';
import { checkKeys } from './own-keys.ts';
import { publicName } from './postgres/address.ts';
import { connectForUpkeep } from './postgres.ts';
import type { MinionDataRow, Tables } from './schema.ts';
import { withStoreFile } from './sqlite.ts';

type Peeked = Map<string, Omit<MinionDataRow, 'pillar'> | undefined>;

/** The accepted minions, each with its grains and environments if it has told them. Nothing is written or migrated. */
export function peekAtMinions(place: StorePlace, log: Logger): Promise<Peeked> {
  async function read(untyped: Kysely<unknown>): Promise<Peeked> {
    const cipher = await checkKeys(untyped, place, log);
    const db = untyped as Kysely<Tables>;
    const keys = await db.selectFrom('keys').select('minion').where('status', '=', 'accepted').execute();
    const rows = await db.selectFrom('minion_data').select(['minion', 'grains', 'saltenv', 'pillarenv']).execute();
    const data = new Map(rows.map((row) => [row.minion, cipher?.decrypt('minion_data', row) ?? row]));
    return new Map(keys.map(({ minion }) => [minion, data.get(minion)]));
  }
  if (place.store === undefined) return withStoreFile(storeFile(place.data_dir), read);
  const [name, db] = [publicName(place.store), connectForUpkeep(place.store)];
  return explaining('Cannot read the store', name, () => formatOf(db, name).then(() => read(db))).finally(() =>
    db.destroy(),
  );
}
