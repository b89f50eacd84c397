import type { Kysely } from 'kysely';
import type { Tables } from './schema.ts';
import type { Writer } from './writer.ts';

export interface TokenRow {
  /** The token's SHA-256, in hexadecimal. The token itself is nowhere. */
  hash: string;
  eauth: string;
  username: string;
  /** The user's groups when they logged in, one a line. */
  user_groups: string;
  /** Changes with the password that the user logged in with. */
  credential_digest?: string | null;
  start_ms: number;
  expire_ms: number;
}

export type TokenTables = { tokens: TokenRow };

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
