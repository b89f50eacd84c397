import type { Kysely } from 'kysely';
import type { Cipher } from './cipher.ts';
import type { AuditRow, Tables } from './schema.ts';
import { slices } from './slices.ts';
import type { Write, Writer } from './writer.ts';

/** A record, and the long list of minions that it names. Records that have the same list on one day share it. */
export interface AuditRows {
  readonly record: AuditRow;
  readonly minions?: AuditRow;
}

const [ROWS_A_PAGE, ROWS_A_DELETE] = [100, 200];

/** Rows are only added, and removed by age. Every id begins with a time, as a job's does. */
export class AuditRecords {
  /** Adding the same rows again changes nothing. */
  readonly add: (rows: AuditRows) => Promise<void>;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
  ) {
    this.add = writer.grouped('attempt', (trx, all: readonly AuditRows[]) => this.adding(all)(trx));
  }

  /** To be made in the transaction of what is recorded. */
  adding(all: readonly AuditRows[]): Write<void> {
    return async (db) => {
      const tables = [
        ['audit', all.map(({ record }) => record)],
        ['audit_minions', all.flatMap(({ minions }) => minions ?? [])],
      ] as const;
      for (const [table, rows] of tables) {
        for (const some of slices(rows, ROWS_A_PAGE)) {
          const insert = db.insertInto(table).values(some.map((row) => this.cipher.encrypt(table, row)));
          await insert.onConflict((taken) => taken.doNothing()).execute();
        }
      }
    };
  }

  /** The rows with ids strictly between two. One that is damaged has no body. */
  async *between(
    after: string,
    before: string,
    order: 'asc' | 'desc',
  ): AsyncGenerator<{ id: string; body?: Uint8Array }> {
    for (const range = { after, before }; ; ) {
      const rows = this.db.selectFrom('audit').selectAll().where('id', '>', range.after).where('id', '<', range.before);
      const page: AuditRow[] = await rows.orderBy('id', order).limit(ROWS_A_PAGE).execute();
      for (const row of page) {
        range[order === 'asc' ? 'after' : 'before'] = row.id;
        yield this.cipher.decryptIfWhole('audit', row) ?? { id: row.id };
      }
      if (page.length < ROWS_A_PAGE) return;
    }
  }

  async minions(id: string): Promise<Uint8Array | undefined> {
    const row = await this.db.selectFrom('audit_minions').selectAll().where('id', '=', id).executeTakeFirst();
    return row && this.cipher.decryptIfWhole('audit_minions', row)?.body;
  }

  /** Removes a few rows from before a day, such as `20260307`, and says whether there were any. */
  removeSome(beforeDay: string): Promise<boolean> {
    return this.writer.makeRoom(async (db) => {
      for (const [table, count] of [['audit', ROWS_A_DELETE] as const, ['audit_minions', 4] as const]) {
        const old = db.selectFrom(table).select('id').where('id', '<', beforeDay).orderBy('id').limit(count);
        if ((await db.deleteFrom(table).where('id', 'in', old).executeTakeFirst()).numDeletedRows > 0n) return true;
      }
      return false;
    });
  }
}
