import type { Kysely } from 'kysely';
import type { Cipher } from './cipher.ts';
import { lockKeys } from './minion-records.ts';
import type { PackageReportRow, Tables } from './schema.ts';
import type { Writer } from './writer.ts';

/** The packages that each minion last reported. Equal lists are stored once, in parts of which a search reads one. */
export class PackageRecords {
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
  ) {}

  /** Nothing for a minion whose list is not there whole, so that it sends that again. */
  async stampOf(minion: string, parts: number): Promise<string | undefined> {
    const own = this.db.selectFrom('package_reports').where('minion', '=', minion).select('stamp');
    const rows = await own.innerJoin('package_lists', 'package_lists.digest', 'package_reports.digest').execute();
    return rows.length === parts ? rows[0]?.stamp : rows[0] && '';
  }

  reportsOf(minions: readonly string[]): Promise<Omit<PackageReportRow, 'stamp'>[]> {
    const all = this.db.selectFrom('package_reports').select(['minion', 'manager', 'digest', 'reported_ms']);
    return all.where('minion', 'in', minions).execute();
  }

  /** One part of each of these lists, by digest. A damaged one is left out. */
  async partOf(digests: readonly string[], part: number): Promise<Map<string, Uint8Array>> {
    if (digests.length === 0) return new Map();
    const lists = this.db.selectFrom('package_lists').selectAll().where('digest', 'in', digests);
    const rows = await lists.where('part', '=', part).execute();
    const whole = rows.flatMap((row) => this.cipher.decryptIfWhole('package_lists', row) ?? []);
    return new Map(whole.map(({ digest, packages }) => [digest, packages]));
  }

  /** Nothing is saved unless `publicKey` is still the minion's accepted key. */
  save(report: PackageReportRow, publicKey: string, parts: readonly Uint8Array[]): Promise<void> {
    const { minion, digest } = report;
    const rows = parts.map((packages, part) => this.cipher.encrypt('package_lists', { digest, part, packages }));
    return this.writer.attempt(async (db) => {
      const keys = (await lockKeys(db, [minion])).get(minion) ?? [];
      if (!keys.some(({ status, public_key }) => status === 'accepted' && public_key === publicKey)) return;
      await db.deleteFrom('package_reports').where('minion', '=', minion).execute();
      await db.insertInto('package_reports').values(report).execute();
      // The update mends a damaged list, and locks it against another master's `removeUnused`.
      await db
        .insertInto('package_lists')
        .values(rows)
        .onConflict((known) =>
          known.columns(['digest', 'part']).doUpdateSet(({ ref }) => ({ packages: ref('excluded.packages') })),
        )
        .execute();
    });
  }

  async forget(minion: string): Promise<void> {
    await this.writer.attempt((db) => db.deleteFrom('package_reports').where('minion', '=', minion).execute());
  }

  /** Removes a few of the lists that no minion has any more, and says whether there were any. */
  async removeUnused(): Promise<boolean> {
    const used = (db: Kysely<Tables>) => db.selectFrom('package_reports').select('digest');
    const lists = this.db.selectFrom('package_lists').select('digest').distinct();
    const digests = (await lists.except(used(this.db)).limit(100).execute()).map(({ digest }) => digest);
    if (digests.length === 0) return false;
    await this.writer.attempt(async (db) => {
      // Only a statement after this lock sees a report that another master was just saving.
      const unchanged = db.updateTable('package_lists').set(({ ref }) => ({ part: ref('part') }));
      await unchanged.where('digest', 'in', digests).execute();
      const still = used(db).where('digest', 'in', digests);
      await db.deleteFrom('package_lists').where('digest', 'in', digests).where('digest', 'not in', still).execute();
    });
    return true;
  }
}
