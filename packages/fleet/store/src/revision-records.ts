import type { Kysely } from 'kysely';
import type { Tables } from './schema.ts';
import type { Writer } from './writer.ts';

interface RevisionRow {
  /** What a job's request names. */
  id: string;
  /** JSON: each git remote's branches and tags, with their commits. */
  refs: string;
  /** About when a job last began with it. */
  pinned_ms: number;
}

const revisionsIn = (db: Kysely<Tables>) => db.withTables<{ revisions: RevisionRow }>();

/** A silent minion may well be working still. */
const AT_WORK = ['running', 'silent'];

/** The commits that jobs began with, and who may use them. */
export class RevisionRecords {
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
  ) {}

  /** Writes keep their order, so it is in the store before any job that is created after this call. */
  save(row: RevisionRow): Promise<unknown> {
    return this.writer.insist((db) =>
      revisionsIn(db)
        .insertInto('revisions')
        .values(row)
        .onConflict((conflict) => conflict.column('id').doUpdateSet({ pinned_ms: row.pinned_ms }))
        .execute(),
    );
  }

  async refsOf(id: string): Promise<string | undefined> {
    const revisions = revisionsIn(this.db).selectFrom('revisions');
    return (await revisions.select('refs').where('id', '=', id).executeTakeFirst())?.refs;
  }

  remove(pinnedBeforeMs: number, except: readonly string[]): Promise<unknown> {
    return this.writer.attempt((db) => {
      const old = revisionsIn(db).deleteFrom('revisions').where('pinned_ms', '<', pinnedBeforeMs);
      return (except.length > 0 ? old.where('id', 'not in', except) : old).execute();
    });
  }

  async isAtWork(minion: string, jid: string): Promise<boolean> {
    const target = this.db
      .selectFrom('targets')
      .select('condition')
      .where('jid', '=', jid)
      .where('minion', '=', minion);
    return AT_WORK.includes((await target.executeTakeFirst())?.condition ?? '');
  }

  /** The unfinished jobs that a minion has begun, oldest first. */
  async jobsAtWork(minion: string): Promise<string[]> {
    const unfinished = this.db.selectFrom('jobs').select('jid').where('finished_ms', 'is', null);
    const targets = this.db.selectFrom('targets').select('jid').where('jid', 'in', unfinished);
    const own = targets.where('minion', '=', minion).where('condition', 'in', AT_WORK);
    return (await own.orderBy('jid').execute()).map(({ jid }) => jid);
  }
}
