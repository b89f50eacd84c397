import { CompiledQuery, type Kysely, sql } from 'kysely';
import type { JobRow, Tables, TargetRow } from './schema.ts';
import type { Writer } from './writer.ts';

export type TargetFacts = Omit<TargetRow, 'jid' | 'result'>;
export type TargetChange = Pick<TargetRow, 'condition' | 'hold' | 'failed'> & { result?: Uint8Array };

const FACT_COLUMNS = ['minion', 'position', 'batch_group', 'condition', 'hold', 'failed'] as const;
const ROWS_AN_INSERT = 500;
const ROWS_A_PAGE = 100;

export class JobRecords {
  private targetUpdate?: string;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
  ) {}

  /** False when the id is taken. */
  create(job: JobRow, targets: readonly TargetFacts[]): Promise<boolean> {
    return this.writer.attempt(async (db) => {
      const inserted = await db
        .insertInto('jobs')
        .values(job)
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirst();
      if (inserted.numInsertedOrUpdatedRows !== 1n) return false;
      for (let start = 0; start < targets.length; start += ROWS_AN_INSERT) {
        const rows = targets.slice(start, start + ROWS_AN_INSERT).map((target) => ({ jid: job.jid, ...target }));
        await db.insertInto('targets').values(rows).execute();
      }
      return true;
    });
  }

  /** It runs for every return, and building the query would cost more than running it, so that is done once. */
  saveTarget(jid: string, minion: string, { condition, hold, failed, result }: TargetChange): Promise<unknown> {
    const parameters = [condition, hold, failed, result ?? null, jid, minion];
    this.targetUpdate ??= sql`update targets set condition = ${condition}, hold = ${hold}, failed = ${failed},
      result = coalesce(${null}, result) where jid = ${jid} and minion = ${minion}`.compile(this.db).sql;
    const query = CompiledQuery.raw(this.targetUpdate, parameters);
    return this.writer.insist((db) => db.executeQuery(query));
  }

  /** For a job that has ended. False, with nothing changed, unless the target is in one of these conditions. */
  amendTarget(jid: string, minion: string, from: readonly string[], change: TargetChange): Promise<boolean> {
    return this.writer.insist(async (db) => {
      const target = db.updateTable('targets').set(change).where('jid', '=', jid).where('minion', '=', minion);
      return (await target.where('condition', 'in', from).executeTakeFirst()).numUpdatedRows === 1n;
    });
  }

  saveStatus(jid: string, change: Pick<JobRow, 'status' | 'reason' | 'finished_ms'>): Promise<unknown> {
    return this.writer.insist((db) => db.updateTable('jobs').set(change).where('jid', '=', jid).execute());
  }

  find(jid: string): Promise<JobRow | undefined> {
    return this.db.selectFrom('jobs').selectAll().where('jid', '=', jid).executeTakeFirst();
  }

  unfinished(): Promise<JobRow[]> {
    return this.db.selectFrom('jobs').selectAll().where('finished_ms', 'is', null).orderBy('jid').execute();
  }

  /** Users' jobs, newest first. */
  async *all(): AsyncGenerator<JobRow> {
    for (let before = '~'; ; ) {
      const jobs = this.db.selectFrom('jobs').selectAll().where('parent', 'is', null);
      const page = await jobs.where('jid', '<', before).orderBy('jid', 'desc').limit(ROWS_A_PAGE).execute();
      yield* page;
      if (page.length < ROWS_A_PAGE) return;
      before = (page.at(-1) as JobRow).jid;
    }
  }

  targetsOf(jid: string): Promise<TargetFacts[]> {
    return this.db.selectFrom('targets').select(FACT_COLUMNS).where('jid', '=', jid).orderBy('position').execute();
  }

  /** With their returns, and so a page at a time. */
  async *resultsOf(jid: string): AsyncGenerator<TargetRow> {
    for (let after = ''; ; ) {
      const targets = this.db.selectFrom('targets').selectAll().where('jid', '=', jid);
      const page = await targets.where('minion', '>', after).orderBy('minion').limit(ROWS_A_PAGE).execute();
      yield* page;
      if (page.length < ROWS_A_PAGE) return;
      after = (page.at(-1) as TargetRow).minion;
    }
  }

  /** The jobs that this minion started and has not been heard of since. */
  async silentIn(minion: string): Promise<string[]> {
    const targets = this.db.selectFrom('targets').select('jid').where('minion', '=', minion);
    return (await targets.where('condition', '=', sql.lit('silent')).execute()).map(({ jid }) => jid);
  }

  /** Removes a few of the jobs that ended before this time, and says whether there were any. */
  removeSome(endedBeforeMs: number): Promise<boolean> {
    return this.writer.attempt(async (db) => {
      const old = db.selectFrom('jobs').select('jid').where('finished_ms', '<', endedBeforeMs).limit(10);
      return (await db.deleteFrom('jobs').where('jid', 'in', old).executeTakeFirst()).numDeletedRows > 0n;
    });
  }
}
