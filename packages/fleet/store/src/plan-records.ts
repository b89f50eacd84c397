import type { Kysely } from 'kysely';
import type { Cipher } from './cipher.ts';
import type { PlanRow, Tables } from './schema.ts';
import type { Writer } from './writer.ts';

export type PlanHeading = Omit<PlanRow, 'outcome'>;

export class PlanRecords {
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
  ) {}

  create(plan: Pick<PlanRow, 'id' | 'request' | 'outcome'>): Promise<unknown> {
    return this.writer.attempt((db) => db.insertInto('plans').values(this.cipher.encrypt('plans', plan)).execute());
  }

  async find(id: string): Promise<PlanRow | undefined> {
    const row = await this.db.selectFrom('plans').selectAll().where('id', '=', id).executeTakeFirst();
    return row && this.cipher.decrypt('plans', row);
  }

  /** Newest first. */
  async all(): Promise<PlanHeading[]> {
    const plans = this.db.selectFrom('plans').select(['id', 'request', 'applied_by', 'jid']).orderBy('id', 'desc');
    return (await plans.execute()).flatMap((row) => this.cipher.decryptIfWhole('plans', row) ?? []);
  }

  /** True for only one of all who ask, on any master. */
  claim(id: string, user: string): Promise<boolean> {
    return this.writer.attempt(async (db) => {
      const open = db.updateTable('plans').where('id', '=', id).where('applied_by', 'is', null);
      return (await open.set({ applied_by: user }).executeTakeFirst()).numUpdatedRows === 1n;
    });
  }

  noteJob(id: string, jid: string): Promise<unknown> {
    return this.writer.insist((db) => db.updateTable('plans').set({ jid }).where('id', '=', id).execute());
  }

  /** An idle master writes nothing. */
  async removeBefore(id: string): Promise<void> {
    if (await this.db.selectFrom('plans').select('id').where('id', '<', id).limit(1).executeTakeFirst())
      await this.writer.makeRoom((db) => db.deleteFrom('plans').where('id', '<', id).execute());
  }
}
