import { DAY_MS } from '@saltern/values';
import { type Kysely, sql } from 'kysely';
import type { RunCountRow, Tables } from './schema.ts';
import { slices } from './slices.ts';

/** What a return adds to the counts, if it is that of a state run and no preview. */
export type CountedRun = Pick<RunCountRow, 'day' | 'changed' | 'failed'>;

type Return = { readonly jid: string; readonly minion: string; readonly run?: CountedRun };

const DAYS_KEPT = 7;

export const dayOf = (ms: number): string => new Date(ms).toISOString().slice(0, 10).replaceAll('-', '');

/** Today and the days before it that are kept, oldest first. */
export const countedDays = (nowMs = Date.now()): string[] =>
  Array.from({ length: DAYS_KEPT }, (_, place) => dayOf(nowMs - (DAYS_KEPT - 1 - place) * DAY_MS));

/** Those that count, and whose targets have no return yet: a write is repeated after a commit in doubt. */
export async function firstRuns(db: Kysely<Tables>, returns: readonly Return[]): Promise<Return[]> {
  const runs = returns.filter(({ run }) => run);
  const first: Return[] = [];
  for (const jid of new Set(runs.map((run) => run.jid))) {
    for (const some of slices(runs.filter((run) => run.jid === jid))) {
      const returned = db
        .selectFrom('targets')
        .select('minion')
        .where('jid', '=', jid)
        .where('previewed', 'is not', null);
      const minions = some.map(({ minion }) => minion);
      const repeats = new Set((await returned.where('minion', 'in', minions).execute()).map(({ minion }) => minion));
      first.push(...some.filter(({ minion }) => !repeats.has(minion)));
    }
  }
  return first;
}

/** In the transaction that stores these returns, so that each counts once, whichever master takes it. */
export async function countRuns(db: Kysely<Tables>, returns: readonly Return[]): Promise<void> {
  const sums = new Map<string, RunCountRow>();
  for (const { minion, run } of returns) {
    if (!run) continue;
    const { runs = 0, changed = 0, failed = 0 } = sums.get(run.day + minion) ?? {};
    const sum = { runs: runs + 1, changed: changed + run.changed, failed: failed + run.failed };
    sums.set(run.day + minion, { day: run.day, minion, ...sum });
  }
  if (sums.size === 0) return;
  const added = (column: string) => sql<number>`${sql.ref(`run_counts.${column}`)} + ${sql.ref(`excluded.${column}`)}`;
  const all = { runs: added('runs'), changed: added('changed'), failed: added('failed') };
  // In order, so that two masters lock rows alike.
  for (const some of slices([...sums.keys()].sort().map((key) => sums.get(key) as RunCountRow))) {
    const insert = db.insertInto('run_counts').values(some);
    await insert.onConflict((known) => known.columns(['day', 'minion']).doUpdateSet(all)).execute();
  }
}
