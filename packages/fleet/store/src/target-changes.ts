import { errorCode } from '@saltern/values';
import { CompiledQuery, type Kysely, sql } from 'kysely';
import { type CountedRun, countRuns, firstRuns } from './run-counts.ts';
import type { Tables, TargetRow } from './schema.ts';

export type TargetChange = Pick<TargetRow, 'condition' | 'hold' | 'failed' | 'previewed' | 'course'> & {
  result?: Uint8Array;
  run?: CountedRun;
};
/** Only a new row has a position and a group. */
export type ChangedTarget = TargetChange &
  Pick<TargetRow, 'jid' | 'minion'> &
  Partial<Pick<TargetRow, 'position' | 'batch_group'>>;

/** Few lengths, so that few statements are prepared. */
const ROWS_A_STATEMENT = [64, 16, 4, 1];
const LARGE_RESULT_BYTES = 2 ** 18;

/** A statement may touch a row only once. */
export function merged(changes: readonly (ChangedTarget | undefined)[]): Iterable<ChangedTarget> {
  const last = new Map<string, ChangedTarget>();
  for (const change of changes) {
    if (!change) continue;
    const key = `${change.jid} ${change.minion}`;
    const old = last.get(key);
    last.set(
      key,
      old
        ? {
            ...change,
            result: old.result ?? change.result,
            run: old.run ?? change.run,
            previewed: change.previewed ?? old.previewed,
          }
        : change,
    );
  }
  return last.values();
}

/** It runs for every target, and building a query would cost more than running it, so each is built once. */
export class TargetChanges {
  private readonly texts = new Map<number, string>();

  async write(db: Kysely<Tables>, changes: readonly ChangedTarget[]): Promise<void> {
    await countRuns(db, await firstRuns(db, changes));
    const small: ChangedTarget[] = [];
    for (const change of changes) {
      if ((change.result?.length ?? 0) < LARGE_RESULT_BYTES) small.push(change);
      else await this.update(db, [change]);
    }
    let done = 0;
    for (const count of ROWS_A_STATEMENT) {
      for (; done + count <= small.length; done += count) await this.update(db, small.slice(done, done + count));
    }
  }

  private async update(db: Kysely<Tables>, changes: readonly ChangedTarget[]): Promise<void> {
    const parameters: unknown[] = [];
    for (const change of changes) {
      const { jid, minion, condition, hold, failed, course = null, previewed = null, result = null } = change;
      parameters.push(jid, minion, condition, hold, failed, course, previewed, result);
      parameters.push(change.position ?? 0, change.batch_group ?? '');
    }
    try {
      await db.executeQuery(CompiledQuery.raw(this.textFor(db, changes.length), parameters));
    } catch (error) {
      // A repair can lose a job that is under way, whose returns must not hold up all others for ever.
      if (errorCode(error) !== 'SQLITE_CONSTRAINT_FOREIGNKEY') throw error;
      if (changes.length > 1) for (const change of changes) await this.update(db, [change]);
    }
  }

  /**
   * An insert is also the one way to change many rows that both databases read alike. A return is never replaced, as by
   * a write that is repeated after a commit in doubt: others may be stored as differences from it.
   */
  private textFor(db: Kysely<Tables>, count: number): string {
    if (!this.texts.has(count)) {
      const rows = sql.join(Array(count).fill(sql`(${sql.join(Array(10).fill(null))})`));
      const query = sql`insert into targets (jid, minion, condition, hold, failed, course, previewed, result, position, batch_group)
        values ${rows} on conflict (jid, minion) do update set condition = excluded.condition, hold = excluded.hold,
        failed = excluded.failed, course = excluded.course,
        previewed = coalesce(excluded.previewed, targets.previewed),
        result = coalesce(targets.result, excluded.result)`;
      this.texts.set(count, query.compile(db).sql);
    }
    return this.texts.get(count) as string;
  }
}
