import { type Kysely, sql } from 'kysely';
import { countedDays } from './run-counts.ts';
import type { RunCountRow, Tables, TargetRow } from './schema.ts';
import { slices } from './slices.ts';
import type { Writer } from './writer.ts';

type DayCounts = Omit<RunCountRow, 'minion'>;
type PastTarget = Pick<TargetRow, 'jid' | 'condition' | 'hold' | 'failed' | 'previewed'>;

const JOBS_A_STRETCH = 1000;

/** What minions have done: when each was last seen, its jobs, and the counts of a week's state runs. */
export class ActivityRecords {
  /** The minion is connected now, or was until now. */
  readonly noteSeen: (minion: string) => Promise<void>;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
  ) {
    this.noteSeen = writer.grouped('attempt', async (trx, minions: readonly string[]) => {
      const seenMs = Date.now();
      for (const some of slices([...new Set(minions)].sort())) {
        const insert = trx.insertInto('last_seen').values(some.map((minion) => ({ minion, seen_ms: seenMs })));
        await insert.onConflict((known) => known.column('minion').doUpdateSet({ seen_ms: seenMs })).execute();
      }
    });
  }

  async lastSeen(minions: readonly string[]): Promise<Map<string, number>> {
    const seen = new Map<string, number>();
    for (const some of slices(minions))
      for (const row of await this.db.selectFrom('last_seen').selectAll().where('minion', 'in', some).execute())
        seen.set(row.minion, row.seen_ms);
    return seen;
  }

  async countsOn(day: string): Promise<DayCounts> {
    const total = (column: 'runs' | 'changed' | 'failed') =>
      sql<number>`cast(coalesce(sum(${sql.ref(column)}), 0) as bigint)`.as(column);
    const counts = this.db.selectFrom('run_counts').select([total('runs'), total('changed'), total('failed')]);
    return { day, ...(await counts.where('day', '=', day).executeTakeFirstOrThrow()) };
  }

  minionsOn(day: string): Promise<Pick<RunCountRow, 'minion' | 'changed' | 'failed'>[]> {
    return this.db.selectFrom('run_counts').select(['minion', 'changed', 'failed']).where('day', '=', day).execute();
  }

  async removeOldCounts(): Promise<void> {
    const oldest = countedDays()[0] as string;
    if (await this.db.selectFrom('run_counts').select('day').where('day', '<', oldest).limit(1).executeTakeFirst())
      await this.writer.attempt((db) => db.deleteFrom('run_counts').where('day', '<', oldest).execute());
  }

  /**
   * A minion's part in a stretch of the jobs below an id, newest first, and where the next stretch begins. Targets have
   * no index by minion, which would slow the start of every large job.
   */
  async targetsBefore(minion: string, before: string): Promise<{ targets: PastTarget[]; older?: string }> {
    const jobs = this.db.selectFrom('jobs').select('jid').where('jid', '<', before);
    const last = await jobs.orderBy('jid', 'desc').limit(1).offset(JOBS_A_STRETCH).executeTakeFirst();
    const stretch = jobs.where('jid', '>=', last?.jid ?? '').where('parent', 'is', null);
    const own = this.db.selectFrom('targets').where('minion', '=', minion).where('jid', 'in', stretch);
    const columns = own.select(['jid', 'condition', 'hold', 'failed', 'previewed']);
    return { targets: await columns.orderBy('jid', 'desc').execute(), older: last?.jid };
  }
}
