import type { Kysely } from 'kysely';
import type { Tables, TokenRow } from './schema.ts';
import type { Writer } from './writer.ts';

/** The logins that hold, on any master that shares the store. */
export class TokenRecords {
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
  ) {}

  /** Also removes the tokens that have expired, and this user's that are older than their newest `most`. */
  add(row: TokenRow, most: number): Promise<void> {
    return this.writer.attempt(async (db) => {
      await db.deleteFrom('tokens').where('expire_ms', '<=', row.start_ms).execute();
      await db.insertInto('tokens').values(row).execute();
      const firstTooOld = db
        .selectFrom('tokens')
        .select('start_ms')
        .where('eauth', '=', row.eauth)
        .where('username', '=', row.username)
        .orderBy('start_ms', 'desc')
        .limit(1)
        .offset(most);
      await db
        .deleteFrom('tokens')
        .where('eauth', '=', row.eauth)
        .where('username', '=', row.username)
        .where('start_ms', '<=', firstTooOld)
        .execute();
    });
  }

  find(hash: string): Promise<TokenRow | undefined> {
    return this.db.selectFrom('tokens').selectAll().where('hash', '=', hash).executeTakeFirst();
  }

  async remove(hash: string): Promise<void> {
    await this.writer.attempt((db) => db.deleteFrom('tokens').where('hash', '=', hash).execute());
  }
}
