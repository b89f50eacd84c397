import type { Kysely } from 'kysely';
import type { FailedHighstateRow, Tables, TargetRow } from './schema.ts';
import { slices } from './slices.ts';

export type ExpiredTarget = FailedHighstateRow & Pick<TargetRow, 'failed' | 'previewed'>;

const ENDED = ['returned', 'interrupted', 'silent'];

async function keepLast(db: Kysely<Tables>, jid: string, targets: readonly ExpiredTarget[]): Promise<void> {
  const rows = targets.filter(({ condition }) => condition === 'returned').map(({ minion }) => ({ minion, jid }));
  if (rows.length === 0) return;
  await db
    .insertInto('last_highstates')
    .values(rows)
    .onConflict((older) => older.column('minion').doUpdateSet({ jid }).where('last_highstates.jid', '<', jid))
    .execute();
}

/** A highstate's job expires, and which minions it failed on is kept until a later one has succeeded there. */
export async function keepFailures(db: Kysely<Tables>, jid: string, targets: readonly ExpiredTarget[]): Promise<void> {
  for (const some of slices(targets.filter(({ condition, previewed }) => ENDED.includes(condition) && !previewed))) {
    const minions = some.map(({ minion }) => minion);
    await db.deleteFrom('failed_highstates').where('minion', 'in', minions).where('jid', '<', jid).execute();
    await keepLast(db, jid, some);
    const failures = some.filter(({ failed }) => failed === 1).map(({ failed: _, previewed: __, ...row }) => row);
    if (failures.length === 0) continue;
    const insert = db.insertInto('failed_highstates').values(failures);
    await insert.onConflict((newer) => newer.doNothing()).execute();
  }
}
