import type { Kysely } from 'kysely';
import type { Cipher } from './cipher.ts';
import { lockKeys } from './minion-records.ts';
import type { DriftRow, Tables } from './schema.ts';
import { slices } from './slices.ts';
import type { Writer } from './writer.ts';

/** `undefined` where there is no row. */
type States = DriftRow['states'] | undefined;

/** The drift that each minion last reported. */
export class DriftRecords {
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
  ) {}

  /** Without reading what they hold. */
  async minions(only?: string): Promise<{ minion: string; isUnable: boolean }[]> {
    const all = this.db.selectFrom('drift').select((row) => ['minion', row('states', 'is', null).as('unable')]);
    const rows = await (only === undefined ? all : all.where('minion', '=', only)).execute();
    return rows.map(({ minion, unable }) => ({ minion, isUnable: Boolean(unable) }));
  }

  async of(minions: readonly string[]): Promise<DriftRow[]> {
    const rows: DriftRow[] = [];
    for (const some of slices(minions))
      rows.push(...(await this.db.selectFrom('drift').selectAll().where('minion', 'in', some).execute()));
    return rows.map((row) => this.cipher.decrypt('drift', row));
  }

  /** Nothing is changed, and `change` is not called, unless `publicKey` is still the minion's accepted key. */
  change(minion: string, publicKey: string, change: (before: States) => States): Promise<void> {
    return this.writer.attempt(async (db) => {
      const keys = (await lockKeys(db, [minion])).get(minion) ?? [];
      if (!keys.some(({ status, public_key }) => status === 'accepted' && public_key === publicKey)) return;
      const before = await db.deleteFrom('drift').where('minion', '=', minion).returningAll().executeTakeFirst();
      const states = change(before && this.cipher.decryptIfWhole('drift', before)?.states);
      if (states !== undefined)
        await db.insertInto('drift').values(this.cipher.encrypt('drift', { minion, states })).execute();
    });
  }
}
