import type { Rotations } from '@saltern/keys';
import type { Kysely } from 'kysely';
import type { Cipher } from './cipher.ts';
import type { Tables } from './schema.ts';
import { slices } from './slices.ts';
import type { Writer } from './writer.ts';

type TrustRow = Tables['master_key_trust'];

async function noteTrust(db: Kysely<Tables>, rows: readonly TrustRow[]): Promise<void> {
  for (const some of slices([...new Map(rows.map((row) => [row.minion, row])).values()])) {
    await db
      .insertInto('master_key_trust')
      .values(some)
      .onConflict((conflict) =>
        conflict.column('minion').doUpdateSet(({ ref }) => ({
          public_key: ref('excluded.public_key'),
          master_key: ref('excluded.master_key'),
        })),
      )
      .execute();
  }
}

/** The keys that the master has had since its first, and which of them each minion trusts. */
export class MasterKeyRecords {
  readonly noteTrust: (row: TrustRow) => Promise<void>;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
  ) {
    this.noteTrust = writer.grouped('attempt', noteTrust);
  }

  async rotations(firstKey: string): Promise<Rotations> {
    const rows = await this.db.selectFrom('master_keys').selectAll().where('first_key', '=', firstKey).execute();
    return rows.map((row) => {
      const { number, public_key: publicKey, secret } = this.cipher.decrypt('master_keys', row);
      return { number, publicKey, secret: secret && Buffer.from(secret).toString('base64url') };
    });
  }

  /** Adds keys and retires them. It takes nothing back, so masters need not take turns. */
  add(firstKey: string, keys: Rotations): Promise<void> {
    return this.writer.attempt(async (db) => {
      for (const { number, publicKey, secret } of keys) {
        const bytes = secret === null ? null : Buffer.from(secret, 'base64url');
        const row = { public_key: publicKey, first_key: firstKey, number, secret: bytes };
        await db
          .insertInto('master_keys')
          .values(this.cipher.encrypt('master_keys', row))
          .onConflict((conflict) =>
            bytes ? conflict.doNothing() : conflict.column('public_key').doUpdateSet({ secret: null }),
          )
          .execute();
      }
    });
  }

  /** By minion, its own key, of those that were last heard to trust this one. */
  async trusting(masterKey: string): Promise<Map<string, string>> {
    const rows = await this.db.selectFrom('master_key_trust').selectAll().where('master_key', '=', masterKey).execute();
    return new Map(rows.map(({ minion, public_key }) => [minion, public_key]));
  }
}
