import type { Kysely } from 'kysely';
import type { KeyRow, MineRow, MinionDataRow, Tables } from './schema.ts';
import type { Writer } from './writer.ts';

/** What the store has of each minion: its keys, its grains and pillar, and its part of the mine. */
export class MinionRecords {
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
  ) {}

  keys(): Promise<KeyRow[]> {
    return this.db.selectFrom('keys').selectAll().execute();
  }

  /** Replaces a minion's keys. Without an accepted one, all else that is known of it goes too. */
  saveKeys(minion: string, keys: readonly KeyRow[]): Promise<void> {
    return this.writer.attempt(async (db) => {
      await db.deleteFrom('keys').where('minion', '=', minion).execute();
      if (keys.length > 0) await db.insertInto('keys').values(keys).execute();
      if (keys.some(({ status }) => status === 'accepted')) return;
      await db.deleteFrom('minion_data').where('minion', '=', minion).execute();
      await db.deleteFrom('mine').where('minion', '=', minion).execute();
    });
  }

  data(): Promise<MinionDataRow[]> {
    return this.db.selectFrom('minion_data').selectAll().execute();
  }

  saveData(row: MinionDataRow): Promise<unknown> {
    return this.writer.attempt((db) =>
      db
        .insertInto('minion_data')
        .values(row)
        .onConflict((conflict) => conflict.column('minion').doUpdateSet(row))
        .execute(),
    );
  }

  mine(name: string): Promise<MineRow[]> {
    return this.db.selectFrom('mine').selectAll().where('name', '=', name).orderBy('minion').execute();
  }

  mineOf(minion: string): Promise<MineRow[]> {
    return this.db.selectFrom('mine').selectAll().where('minion', '=', minion).orderBy('name').execute();
  }

  changeMine(minion: string, remove: readonly string[] | 'all', store: readonly MineRow[]): Promise<void> {
    return this.writer.attempt(async (db) => {
      const own = db.deleteFrom('mine').where('minion', '=', minion);
      if (remove === 'all') await own.execute();
      else for (const name of remove) await own.where('name', '=', name).execute();
      for (const row of store) {
        await db
          .insertInto('mine')
          .values(row)
          .onConflict((conflict) => conflict.columns(['name', 'minion']).doUpdateSet(row))
          .execute();
      }
    });
  }
}
