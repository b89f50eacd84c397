import type { Kysely } from 'kysely';
import type { Cipher } from './cipher.ts';
import { compressed, opened } from './compression.ts';
import type { RunRow, Tables } from './schema.ts';
import type { Writer } from './writer.ts';

export type RunHeading = Omit<RunRow, 'result'>;

const HEADING = ['jid', 'master', 'request', 'finished_ms'] as const;
const ROWS_A_PAGE = 100;

export class RunRecords {
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
  ) {}

  /** False when a run or a job has the id. */
  create(run: Pick<RunRow, 'jid' | 'master' | 'request'>): Promise<boolean> {
    return this.writer.attempt(async (db) => {
      if (await db.selectFrom('jobs').select('jid').where('jid', '=', run.jid).executeTakeFirst()) return false;
      const insert = db.insertInto('runs').values(this.cipher.encrypt('runs', run));
      return (await insert.onConflict((taken) => taken.doNothing()).executeTakeFirst()).numInsertedOrUpdatedRows === 1n;
    });
  }

  finish(jid: string, clear: Uint8Array, finishedMs: number): Promise<unknown> {
    const { result } = this.cipher.encrypt('runs', { jid, result: compressed(clear) });
    return this.writer.insist((db) =>
      db.updateTable('runs').set({ result, finished_ms: finishedMs }).where('jid', '=', jid).execute(),
    );
  }

  /** Ends, without a result, whatever this master process left running. */
  interrupt(master: string, finishedMs: number): Promise<unknown> {
    return this.writer.attempt((db) => {
      const runs = db.updateTable('runs').set({ finished_ms: finishedMs });
      return runs.where('finished_ms', 'is', null).where('master', '=', master).execute();
    });
  }

  async find(jid: string): Promise<RunRow | undefined> {
    const row = await this.db.selectFrom('runs').selectAll().where('jid', '=', jid).executeTakeFirst();
    const run = row && this.cipher.decrypt('runs', row);
    return run && { ...run, result: run.result && opened(run.result).expanded() };
  }

  async unfinished(): Promise<RunHeading[]> {
    const runs = this.db.selectFrom('runs').select(HEADING).where('finished_ms', 'is', null);
    return this.decrypted(await runs.orderBy('jid').execute());
  }

  /** Newest first. */
  async *all(olderThan?: string): AsyncGenerator<RunHeading> {
    for (let before = olderThan; ; ) {
      const runs = this.db.selectFrom('runs').select(HEADING).orderBy('jid', 'desc').limit(ROWS_A_PAGE);
      const page: RunHeading[] = await (before === undefined ? runs : runs.where('jid', '<', before)).execute();
      yield* this.decrypted(page);
      if (page.length < ROWS_A_PAGE) return;
      before = page.at(-1)?.jid;
    }
  }

  /** Removes a few of the runs that ended before this time, and says whether there were any. */
  removeSome(endedBeforeMs: number): Promise<boolean> {
    return this.writer.makeRoom(async (db) => {
      const old = db.selectFrom('runs').select('jid').where('finished_ms', '<', endedBeforeMs).limit(50);
      return (await db.deleteFrom('runs').where('jid', 'in', old).executeTakeFirst()).numDeletedRows > 0n;
    });
  }

  private decrypted(rows: readonly RunHeading[]): RunHeading[] {
    return rows.flatMap((row) => this.cipher.decryptIfWhole('runs', row) ?? []);
  }
}
