import { type Kysely, sql } from 'kysely';

const INCREMENTAL = 2;
/** A step is one transaction, which returns wait behind. */
const PAGES_A_STEP = 256;
/** Left free, since the next jobs will want them. */
const SPARE_PAGES = 256;
/** A file of an older format must be written anew before it can shrink, so that waits until this little is in it. */
const MOST_PAGES_REWRITTEN = { atStart: 65_536, running: 2048 };

/** It counts for a file that has no table yet, and else for the next `vacuum`. */
export const allowShrinking = (db: Kysely<unknown>): Promise<unknown> =>
  sql`pragma auto_vacuum = incremental`.execute(db);

export async function spaceOf(db: Kysely<unknown>): Promise<{ used: number; free: number; canShrink: boolean }> {
  const { rows } = await sql<{ page_count: number; freelist_count: number; auto_vacuum: number }>`
    select * from pragma_page_count, pragma_freelist_count, pragma_auto_vacuum`.execute(db);
  const { page_count: all = 0, freelist_count: free = 0, auto_vacuum: mode } = rows[0] ?? {};
  return { used: all - free, free, canShrink: mode === INCREMENTAL };
}

/** Writes the file anew, with room for a copy beside it. */
export async function rewrite(db: Kysely<unknown>, dataDir: string): Promise<void> {
  // The copy would else be made in memory, or on whichever disk has /var/tmp.
  await sql`pragma temp_store = file`.execute(db);
  await sql`pragma temp_store_directory = ${sql.lit(dataDir)}`.execute(db);
  try {
    await allowShrinking(db);
    await sql`vacuum`.execute(db);
  } finally {
    await sql`pragma temp_store = default`.execute(db);
    await sql`pragma temp_store_directory = ''`.execute(db);
  }
}

/** A file that cannot be written anew now, for lack of room, serves as it is. */
export async function makeShrinkable(db: Kysely<unknown>, dataDir: string): Promise<void> {
  const { used, canShrink } = await spaceOf(db);
  if (!canShrink && used <= MOST_PAGES_REWRITTEN.atStart) await rewrite(db, dataDir).catch(() => {});
}

/** Each call gives some free pages back to the disk, and says whether to call again. */
export function shrinker(db: Kysely<unknown>, dataDir: string): () => Promise<boolean> {
  let hasShrunk = false;
  return async () => {
    const { used, free, canShrink } = await spaceOf(db);
    if (free > SPARE_PAGES && (canShrink || used <= MOST_PAGES_REWRITTEN.running)) {
      if (canShrink) await sql`pragma incremental_vacuum(${sql.lit(PAGES_A_STEP)})`.execute(db);
      else await rewrite(db, dataDir);
      hasShrunk = true;
      return true;
    }
    if (hasShrunk) await emptyLog(db);
    hasShrunk = false;
    return false;
  };
}

/** The file is cut only when the log has been written into it. This does not wait for a backup that is reading. */
function emptyLog(db: Kysely<unknown>): Promise<void> {
  return db.connection().execute(async (own) => {
    const { rows } = await sql<{ timeout: number }>`pragma busy_timeout`.execute(own);
    await sql`pragma busy_timeout = 0`.execute(own);
    await sql`pragma wal_checkpoint(truncate)`
      .execute(own)
      .finally(() => sql`pragma busy_timeout = ${sql.lit(rows[0]?.timeout ?? 0)}`.execute(own));
  });
}
