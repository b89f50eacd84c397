import type { Kysely } from 'kysely';
import type { Tables, TokenRow } from './schema.ts';
import type { Writer } from './writer.ts';

export type TokenHolder = Pick<TokenRow, 'eauth' | 'username'>;

/** The logins and API tokens that hold, on any master that shares the store. */
export class TokenRecords {
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
  ) {}

  /** Also removes the tokens that have expired, and this user's logins that are older than their newest `most`. */
  add(row: TokenRow, most: number): Promise<void> {
    return this.writer.attempt(async (db) => {
      await db.deleteFrom('tokens').where('expire_ms', '<=', row.start_ms).execute();
      await db.insertInto('tokens').values(row).execute();
      const firstTooOld = db
        .selectFrom('tokens')
        .select('start_ms')
        .where('eauth', '=', row.eauth)
        .where('username', '=', row.username)
        .where('name', 'is', null)
        .orderBy('start_ms', 'desc')
        .limit(1)
        .offset(most);
      await db
        .deleteFrom('tokens')
        .where('eauth', '=', row.eauth)
        .where('username', '=', row.username)
        .where('name', 'is', null)
        .where('start_ms', '<=', firstTooOld)
        .execute();
    });
  }

  find(hash: string): Promise<TokenRow | undefined> {
    return this.db.selectFrom('tokens').selectAll().where('hash', '=', hash).executeTakeFirst();
  }

  /** The API tokens of one user, or of all, oldest first. */
  named(now: number, holder?: TokenHolder): Promise<TokenRow[]> {
    return this.holding(now, holder).where('name', 'is not', null).execute();
  }

  allOf(holder: TokenHolder, now: number): Promise<TokenRow[]> {
    return this.holding(now, holder).execute();
  }

  async noteUse(hash: string, used_ms: number): Promise<void> {
    await this.writer.attempt((db) => db.updateTable('tokens').set({ used_ms }).where('hash', '=', hash).execute());
  }

  async setGroups({ eauth, username }: TokenHolder, user_groups: string): Promise<void> {
    await this.writer.attempt((db) =>
      db
        .updateTable('tokens')
        .set({ user_groups })
        .where('eauth', '=', eauth)
        .where('username', '=', username)
        .execute(),
    );
  }

  async remove(hash: string): Promise<void> {
    await this.writer.attempt((db) => db.deleteFrom('tokens').where('hash', '=', hash).execute());
  }

  private holding(now: number, holder?: TokenHolder) {
    const all = this.db.selectFrom('tokens').selectAll().where('expire_ms', '>', now).orderBy('start_ms');
    return holder ? all.where('eauth', '=', holder.eauth).where('username', '=', holder.username) : all;
  }
}
