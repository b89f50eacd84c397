import { append } from '@saltern/values';
import type { Kysely } from 'kysely';
import type { Cipher } from './cipher.ts';
import type { KeyRow, MineRow, MinionDataRow, Tables } from './schema.ts';
import { slices } from './slices.ts';
import type { Writer } from './writer.ts';

interface KeyChange {
  readonly minion: string;
  readonly keys: readonly KeyRow[];
  readonly expected?: readonly KeyRow[];
}

interface DataChange {
  readonly row: MinionDataRow;
  readonly publicKey?: string;
}

const OF_ACCEPTED_MINIONS = [
  'minion_data',
  'mine',
  'failed_highstates',
  'last_highstates',
  'drift',
  'last_seen',
  'package_reports',
] as const;
const DATA_ROWS_A_STATEMENT = 50;

const textOf = (keys: readonly KeyRow[]): string =>
  JSON.stringify(keys.map(({ status, public_key }) => [status, public_key]).sort());

/** No other master can change these until the transaction ends. An update locks rows on both databases. */
export async function lockKeys(
  db: Kysely<Tables>,
  minions: readonly string[],
): Promise<Map<string, readonly KeyRow[]>> {
  const found = new Map<string, KeyRow[]>();
  for (const some of slices(minions.toSorted())) {
    const unchanged = db.updateTable('keys').set(({ ref }) => ({ public_key: ref('public_key') }));
    for (const row of await unchanged.where('minion', 'in', some).returningAll().execute())
      append(found, row.minion, row);
  }
  return found;
}

/** Gives the changes that were made. */
async function changeKeys(db: Kysely<Tables>, changes: readonly KeyChange[]): Promise<Set<KeyChange>> {
  const before = await lockKeys(
    db,
    changes.map(({ minion }) => minion),
  );
  const after = new Map<string, readonly KeyRow[]>();
  const made = new Set<KeyChange>();
  for (const change of changes) {
    const { minion, keys, expected } = change;
    if (expected && textOf(expected) !== textOf(after.get(minion) ?? before.get(minion) ?? [])) continue;
    after.set(minion, keys);
    made.add(change);
  }
  // Only rows that were seen are deleted. One that another master has just added makes the insert fail instead.
  for (const some of slices([...after.keys()].filter((minion) => before.has(minion))))
    await db.deleteFrom('keys').where('minion', 'in', some).execute();
  for (const some of slices([...after.values()].flat())) await db.insertInto('keys').values(some).execute();
  const disowned = [...made].filter(({ keys }) => !keys.some(({ status }) => status === 'accepted'));
  for (const some of slices(disowned.map(({ minion }) => minion))) {
    for (const table of OF_ACCEPTED_MINIONS) await db.deleteFrom(table).where('minion', 'in', some).execute();
  }
  return made;
}

async function changeData(db: Kysely<Tables>, changes: readonly DataChange[]): Promise<void> {
  const keys = await lockKeys(
    db,
    changes.map(({ row }) => row.minion),
  );
  // A row that another master replaced while this waited for it is seen only by a later statement.
  const unseen = changes.map(({ row }) => row.minion).filter((minion) => !keys.has(minion));
  for (const [minion, rows] of await lockKeys(db, unseen)) keys.set(minion, rows);
  const isAllowed = ({ row, publicKey }: DataChange): boolean =>
    publicKey === undefined ||
    (keys.get(row.minion) ?? []).some(({ status, public_key }) => status === 'accepted' && public_key === publicKey);
  const rows = new Map(changes.filter(isAllowed).map(({ row }) => [row.minion, row]));
  for (const some of slices([...rows.values()], DATA_ROWS_A_STATEMENT)) {
    await db
      .insertInto('minion_data')
      .values(some)
      .onConflict((conflict) =>
        conflict.column('minion').doUpdateSet(({ ref }) => ({
          grains: ref('excluded.grains'),
          pillar: ref('excluded.pillar'),
          saltenv: ref('excluded.saltenv'),
          pillarenv: ref('excluded.pillarenv'),
        })),
      )
      .execute();
  }
}

/** What the store has of each minion: its keys, its grains and pillar, and its part of the mine. */
export class MinionRecords {
  private readonly changeKeys: (change: KeyChange) => Promise<Set<KeyChange>>;
  private readonly changeData: (change: DataChange) => Promise<void>;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
  ) {
    this.changeKeys = writer.grouped('attempt', changeKeys);
    this.changeData = writer.grouped('attempt', changeData);
  }

  /** Of these minions, or of all. */
  keys(minions?: readonly string[]): Promise<KeyRow[]> {
    return this.rowsOf('keys', minions) as Promise<KeyRow[]>;
  }

  /**
   * Replaces a minion's keys. Without an accepted one, all else that is known of it goes too.
   * False, with nothing changed, when its keys are not as `expected`.
   */
  async saveKeys(minion: string, keys: readonly KeyRow[], expected?: readonly KeyRow[]): Promise<boolean> {
    const change = { minion, keys, expected };
    return (await this.changeKeys(change)).has(change);
  }

  async data(minions?: readonly string[]): Promise<MinionDataRow[]> {
    const rows = (await this.rowsOf('minion_data', minions)) as MinionDataRow[];
    return rows.map((row) => this.cipher.decrypt('minion_data', row));
  }

  async *dataPages(size: number): AsyncGenerator<MinionDataRow[]> {
    const all = this.db.selectFrom('minion_data').selectAll().orderBy('minion').limit(size);
    for (let rows = await all.execute(); rows.length > 0; ) {
      yield rows.map((row) => this.cipher.decrypt('minion_data', row));
      rows = await all.where('minion', '>', (rows.at(-1) as MinionDataRow).minion).execute();
    }
  }

  /** With a `publicKey`, nothing is saved unless that is still the minion's accepted key. */
  saveData(row: MinionDataRow, publicKey?: string): Promise<void> {
    return this.changeData({ row: this.cipher.encrypt('minion_data', row), publicKey });
  }

  /** Nothing is saved unless the minion still has the grains that the pillar was compiled for. */
  savePillar({ minion, grains, pillar }: MinionDataRow): Promise<void> {
    return this.writer.attempt(async (db) => {
      const own = db.updateTable('minion_data').where('minion', '=', minion);
      // An update locks the row.
      const locking = own.set({ minion }).returning(['minion', 'grains']);
      const stored = await locking.executeTakeFirst();
      if (!stored || Buffer.compare(this.cipher.decrypt('minion_data', stored).grains, grains) !== 0) return;
      await own.set(this.cipher.encrypt('minion_data', { minion, pillar })).execute();
    });
  }

  /** Of all minions, or of these few. */
  mine(name: string, minions?: readonly string[]): Promise<MineRow[]> {
    return this.mineWhere('name', name, 'minion', minions);
  }

  mineOf(minion: string): Promise<MineRow[]> {
    return this.mineWhere('minion', minion, 'name');
  }

  changeMine(minion: string, remove: readonly string[] | 'all', store: readonly MineRow[]): Promise<void> {
    return this.writer.attempt(async (db) => {
      const own = db.deleteFrom('mine').where('minion', '=', minion);
      if (remove === 'all') await own.execute();
      else for (const name of remove) await own.where('name', '=', name).execute();
      for (const row of store.map((each) => this.cipher.encrypt('mine', each))) {
        await db
          .insertInto('mine')
          .values(row)
          .onConflict((conflict) => conflict.columns(['name', 'minion']).doUpdateSet(row))
          .execute();
      }
    });
  }

  private async mineWhere(
    column: 'name' | 'minion',
    value: string,
    order: 'name' | 'minion',
    minions?: readonly string[],
  ): Promise<MineRow[]> {
    const all = this.db.selectFrom('mine').selectAll().where(column, '=', value).orderBy(order);
    const rows = await (minions ? all.where('minion', 'in', minions) : all).execute();
    return rows.map((row) => this.cipher.decrypt('mine', row));
  }

  private async rowsOf(table: 'keys' | 'minion_data', minions?: readonly string[]): Promise<unknown[]> {
    const all = this.db.selectFrom(table).selectAll();
    if (!minions) return all.execute();
    const rows: unknown[] = [];
    for (const some of slices(minions)) rows.push(...(await all.where('minion', 'in', some).execute()));
    return rows;
  }
}
