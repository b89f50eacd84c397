import { setImmediate as letOthersRun } from 'node:timers/promises';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import type { Cipher } from './cipher.ts';
import { type ExpiredTarget, keepFailures } from './failed-highstates.ts';
import { stands } from './leases.ts';
import { ReturnReader, ReturnWriter } from './returns.ts';
import { countRuns } from './run-counts.ts';
import type { FailedHighstateRow, JobRow, Tables, TargetRow } from './schema.ts';
import { slices } from './slices.ts';
import { type ChangedTarget, merged, type TargetChange, TargetChanges } from './target-changes.ts';
import { type Write, WriteError, type Writer } from './writer.ts';

export type { TargetChange };
export type TargetFacts = Omit<TargetRow, 'jid' | 'result'>;
type TargetCount = Pick<TargetRow, 'condition' | 'hold' | 'failed'> & { count: number };

const JOB_COLUMNS = ['jid', 'parent', 'request', 'plan', 'status', 'reason', 'created_ms', 'finished_ms'] as const;
const FACT_COLUMNS = [
  'minion',
  'position',
  'batch_group',
  'condition',
  'hold',
  'failed',
  'previewed',
  'course',
] as const;
const ROWS_A_PAGE = 100;
const BYTES_A_PAGE = 4 * 2 ** 20;
/** SQLite works on the master's one thread, and returns wait behind a write. */
const [ROWS_A_DELETE, ROWS_AN_INSERT, ROWS_A_READ] = [512, 1024, 2000];
const READING_SLICE_MS = 5;
/** The status of a job whose targets are still being written. Nobody is shown it, and one that is left so expires. */
const CREATING = 'creating';
const LONGEST_CREATION_MS = 3_600_000;

/** In a cluster, a job is written under its owner's `lease`. Such a write gives false, and changes nothing, once that is lost. */
export class JobRecords {
  private readonly changes = new TargetChanges();
  private readonly returns: ReturnWriter;
  private targetWrites?: { lease?: string; add(change?: ChangedTarget): Promise<boolean> };

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
    /** Off, it has only how each job ended on each minion. */
    readonly keepsReturns: boolean,
  ) {
    this.returns = new ReturnWriter(cipher);
  }

  /** False also when the id is taken. A large job takes several transactions, and exists from the last, which has `alongside` too. */
  async create(
    clear: JobRow,
    targets: readonly (TargetFacts & TargetChange)[],
    lease?: string,
    alongside?: Write<void>,
  ): Promise<boolean> {
    const job = this.cipher.encrypt('jobs', clear);
    const { jid, status, finished_ms } = job;
    const [first = [], ...others] = slices(targets, ROWS_AN_INSERT);
    const write = (some: typeof targets, change: (db: Kysely<Tables>) => Promise<boolean>): Promise<boolean> => {
      const rows = some.map((target) => this.returns.alone(this.kept({ jid, ...target })));
      return this.writer.attempt(async (db) => {
        if (!(await stands(db, lease)) || !(await change(db))) return false;
        await this.changes.write(db, rows);
        if (some === (others.at(-1) ?? first)) await alongside?.(db);
        return true;
      });
    };
    try {
      if (others.length === 0) return await write(first, (db) => this.insert(db, job, lease));
      const unborn = { status: CREATING, finished_ms: Date.now() + LONGEST_CREATION_MS };
      let isWhole = await write(first, (db) => this.insert(db, { ...job, ...unborn }));
      for (const some of others) {
        const columns = some === others.at(-1) ? { status, finished_ms, owner: lease ?? null } : unborn;
        isWhole &&= await write(some, async (db) => {
          const own = db.updateTable('jobs').set(columns).where('jid', '=', jid).where('status', '=', CREATING);
          return (await own.executeTakeFirst()).numUpdatedRows === 1n;
        });
      }
      return isWhole;
    } catch (error) {
      if (lease !== undefined && error instanceof WriteError && error.isInDoubt) void this.withdraw(job, lease);
      throw error;
    }
  }

  saveTarget(jid: string, minion: string, change: TargetChange, lease?: string): Promise<boolean> {
    return this.targetWritesUnder(lease)(this.kept({ jid, minion, ...change }));
  }

  /** Writes nothing, but in its turn and through the fence. */
  confirm(lease: string): Promise<boolean> {
    return this.targetWritesUnder(lease)();
  }

  /** For a job that has ended. False, with nothing changed, unless the target is in one of these conditions. */
  amendTarget(
    jid: string,
    minion: string,
    from: readonly string[],
    { run, ...change }: TargetChange,
  ): Promise<boolean> {
    return this.writer.insist(async (db) => {
      const target = db
        .updateTable('targets')
        .set(this.returns.alone(this.kept({ jid, minion, ...change })))
        .where('jid', '=', jid)
        .where('minion', '=', minion);
      const isAmended = (await target.where('condition', 'in', from).executeTakeFirst()).numUpdatedRows === 1n;
      if (isAmended) await countRuns(db, [{ jid, minion, run }]);
      return isAmended;
    });
  }

  saveStatus(jid: string, change: Pick<JobRow, 'status' | 'reason' | 'finished_ms'>, lease?: string): Promise<boolean> {
    const columns = change.finished_ms === null ? change : { ...change, owner: null };
    return this.writer.insist(async (db) => {
      if (change.finished_ms !== null) this.returns.forget(jid);
      if (!(await stands(db, lease))) return false;
      await db.updateTable('jobs').set(columns).where('jid', '=', jid).execute();
      return true;
    });
  }

  async find(jid: string): Promise<JobRow | undefined> {
    const row = await this.jobs().where('jid', '=', jid).executeTakeFirst();
    return row && this.cipher.decrypt('jobs', row);
  }

  async unfinished(): Promise<JobRow[]> {
    return this.decryptedJobs(await this.jobs().where('finished_ms', 'is', null).orderBy('jid').execute());
  }

  /** The lease of an unfinished job's owner, or null while it has none. */
  async ownerOf(jid: string): Promise<string | null | undefined> {
    const job = this.db.selectFrom('jobs').select('owner').where('jid', '=', jid);
    return (await job.where('finished_ms', 'is', null).executeTakeFirst())?.owner;
  }

  /** The unfinished jobs that have no owner. */
  async orphans(): Promise<string[]> {
    const unfinished = this.db.selectFrom('jobs').select('jid').where('finished_ms', 'is', null);
    return (await unfinished.where('owner', 'is', null).orderBy('jid').execute()).map(({ jid }) => jid);
  }

  /** Gives the job, unless another master was first. */
  adopt(jid: string, lease: string): Promise<JobRow | undefined> {
    return this.writer.insist(async (db) => {
      if (!(await stands(db, lease))) return undefined;
      const job = db.updateTable('jobs').set({ owner: lease }).where('jid', '=', jid).where('finished_ms', 'is', null);
      const row = await job
        .where(({ eb }) => eb('owner', 'is', null).or('owner', '=', lease))
        .returning(JOB_COLUMNS)
        .executeTakeFirst();
      return row && this.cipher.decryptIfWhole('jobs', row);
    });
  }

  /** Users' jobs, newest first, from below this id. */
  async *all(before = '~'): AsyncGenerator<JobRow> {
    for (;;) {
      const jobs = this.jobs().where('parent', 'is', null);
      const page = await jobs.where('jid', '<', before).orderBy('jid', 'desc').limit(ROWS_A_PAGE).execute();
      yield* this.decryptedJobs(page);
      if (page.length < ROWS_A_PAGE) return;
      before = (page.at(-1) as JobRow).jid;
    }
  }

  /** In the job's own order. */
  async targetsOf(jid: string): Promise<TargetFacts[]> {
    const targets = this.db.selectFrom('targets').select(FACT_COLUMNS).where('jid', '=', jid).orderBy('minion');
    const all = await targets.limit(ROWS_A_READ).execute();
    for (let { length } = all; length === ROWS_A_READ; ) {
      await letOthersRun();
      const page = await targets
        .where('minion', '>', (all.at(-1) as TargetFacts).minion)
        .limit(ROWS_A_READ)
        .execute();
      all.push(...page);
      ({ length } = page);
    }
    return all.sort((one, other) => one.position - other.position);
  }

  /** With their returns, by minion. It holds a few megabytes or one return at a time, and lets others run. */
  async *resultsOf(jid: string): AsyncGenerator<TargetRow> {
    const reader = new ReturnReader(this.db, this.cipher);
    let sliceEndsAt = performance.now() + READING_SLICE_MS;
    for (let after = ''; ; ) {
      const next = this.db.selectFrom('targets').where('jid', '=', jid).where('minion', '>', after).orderBy('minion');
      const sizes = await next.select(sql<number | null>`octet_length(result)`.as('size')).limit(ROWS_A_PAGE).execute();
      let count = 0;
      for (let bytes = 0; count < sizes.length && bytes < BYTES_A_PAGE; count++) bytes += sizes[count]?.size ?? 0;
      for (const row of await next.selectAll().limit(count).execute()) {
        yield { ...row, result: await reader.read(row) };
        after = row.minion;
        if (performance.now() < sliceEndsAt) continue;
        await letOthersRun();
        sliceEndsAt = performance.now() + READING_SLICE_MS;
      }
      if (count === sizes.length && count < ROWS_A_PAGE) return;
    }
  }

  async resultOf(jid: string, minion: string): Promise<TargetRow | undefined> {
    const targets = this.db.selectFrom('targets').selectAll().where('jid', '=', jid);
    const row = await targets.where('minion', '=', minion).executeTakeFirst();
    return row && { ...row, result: await new ReturnReader(this.db, this.cipher).read(row) };
  }

  countsOf(jid: string): Promise<TargetCount[]> {
    const kinds = ['condition', 'hold', 'failed'] as const;
    const targets = this.db.selectFrom('targets').select(kinds).where('jid', '=', jid).groupBy(kinds);
    return targets.select(({ fn }) => fn.countAll<number>().as('count')).execute();
  }

  /** The jobs that this minion started and has not been heard of since. */
  async silentIn(minion: string): Promise<string[]> {
    const targets = this.db.selectFrom('targets').select('jid').where('minion', '=', minion);
    return (await targets.where('condition', '=', sql.lit('silent')).execute()).map(({ jid }) => jid);
  }

  silentTargets(): Promise<Pick<TargetRow, 'jid' | 'minion'>[]> {
    return this.db.selectFrom('targets').select(['jid', 'minion']).where('condition', '=', sql.lit('silent')).execute();
  }

  /** The unfinished jobs that this minion has started and not returned. */
  async runningIn(minion: string): Promise<string[]> {
    const unfinished = this.db.selectFrom('jobs').select('jid').where('finished_ms', 'is', null);
    const targets = this.db.selectFrom('targets').select('jid').where('jid', 'in', unfinished);
    return (await targets.where('minion', '=', minion).where('condition', '=', 'running').execute()).map(
      ({ jid }) => jid,
    );
  }

  /** The ids of the jobs that ended at this time or later, the last to end first. */
  async endedSince(ms: number): Promise<string[]> {
    const ended = this.db.selectFrom('jobs').select('jid').where('finished_ms', '>=', ms);
    return (await ended.where('status', '<>', CREATING).orderBy('finished_ms', 'desc').execute()).map(({ jid }) => jid);
  }

  failedHighstates(): Promise<FailedHighstateRow[]> {
    return this.db.selectFrom('failed_highstates').selectAll().execute();
  }

  lastHighstates(): Promise<Tables['last_highstates'][]> {
    return this.db.selectFrom('last_highstates').selectAll().execute();
  }

  /** Removes a little of the jobs that ended before this time, and says whether there were any. */
  removeSome(endedBeforeMs: number, isHighstate?: (job: JobRow) => boolean): Promise<boolean> {
    return this.writer.makeRoom(async (db) => {
      const ended = db.selectFrom('jobs').select(JOB_COLUMNS).where('finished_ms', '<', endedBeforeMs);
      const old = await ended.orderBy('finished_ms').limit(10).execute();
      if (old.length === 0) return false;
      const jids = old.map(({ jid }) => jid);
      const some = db.selectFrom('targets').select(['jid', 'minion']).where('jid', 'in', jids).limit(ROWS_A_DELETE);
      const { rows } = await sql<ExpiredTarget>`delete from targets where (jid, minion) in ${some}
        returning jid, minion, condition, hold, failed, previewed`.execute(db);
      if (rows.length < ROWS_A_DELETE) await db.deleteFrom('jobs').where('jid', 'in', jids).execute();
      for (const { jid } of isHighstate ? this.decryptedJobs(old).filter(isHighstate) : []) {
        const own = rows.filter((row) => row.jid === jid);
        await keepFailures(db, jid, own);
      }
      return true;
    });
  }

  private jobs(): SelectQueryBuilder<Tables, 'jobs', JobRow> {
    return this.db.selectFrom('jobs').select(JOB_COLUMNS).where('status', '<>', CREATING);
  }

  private decryptedJobs(rows: readonly JobRow[]): JobRow[] {
    return rows.flatMap((row) => this.cipher.decryptIfWhole('jobs', row) ?? []);
  }

  private kept<Change extends ChangedTarget>(change: Change): Change {
    return this.keepsReturns ? change : { ...change, result: undefined };
  }

  private async insert(db: Kysely<Tables>, job: JobRow, lease?: string): Promise<boolean> {
    const insert = db.insertInto('jobs').values({ ...job, owner: lease ?? null });
    const { numInsertedOrUpdatedRows } = await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirst();
    return numInsertedOrUpdatedRows === 1n;
  }

  /** A job that was refused must not be found by another master, and run. */
  private withdraw(job: JobRow, lease: string): Promise<unknown> {
    return this.writer.insist(async (db) => {
      // This waits for a commit that is still on its way, whose row a delete would not see.
      await this.insert(db, job);
      const same = db.deleteFrom('jobs').where('jid', '=', job.jid).where('request', '=', job.request);
      await same.where(({ eb }) => eb('owner', 'is', null).or('owner', '=', lease)).execute();
    });
  }

  private targetWritesUnder(lease?: string): (change?: ChangedTarget) => Promise<boolean> {
    if (this.targetWrites && this.targetWrites.lease === lease) return this.targetWrites.add;
    const add = this.writer.grouped('insist', async (db, changes: readonly (ChangedTarget | undefined)[]) => {
      if (!(await stands(db, lease))) return false;
      await this.changes.write(db, await this.returns.together(db, merged(changes)));
      return true;
    });
    this.targetWrites = { lease, add };
    return add;
  }
}
