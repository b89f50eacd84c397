import { type Kysely, type RawBuilder, sql } from 'kysely';
import type { Cipher } from './cipher.ts';
import { compressed, opened } from './compression.ts';
import { sessionNameOf } from './leases.ts';
import type { MailRow, MasterRow, Tables } from './schema.ts';
import type { Writer } from './writer.ts';

export type Member = Pick<MasterRow, 'lease' | 'name'> & { isOverdue: boolean };

/** By sender, the number of the last row that has been read. */
type MailMarks = ReadonlyMap<string, number>;

/** Recipients are notified on it, with their lease as the payload. */
const CHANNEL = 'saltern_mail';
/** The key of an advisory lock: "join" in ASCII. */
const JOIN_LOCK = 0x6a6f696e;
const MAIL_ROWS_A_PAGE = 16;

const now = (): RawBuilder<number> => sql`extract(epoch from clock_timestamp()) * 1000`;

function isRead(marks: MailMarks): RawBuilder<boolean> {
  const tests = [...marks].map(([sender, number]) => sql`(sender = ${sender} and number <= ${number})`);
  return sql`(${sql.join([sql`false`, ...tests], sql` or `)})`;
}

/** What the masters of a cluster share to work together. But for its counters, it is used on PostgreSQL alone. */
export class ClusterRecords {
  readonly channel = CHANNEL;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly writer: Writer,
    private readonly cipher: Cipher,
  ) {}

  /** True for the first caller with a slot above all earlier ones of that name. */
  once(name: string, slot: number): Promise<boolean> {
    return this.writer.attempt(async (db) => {
      const raised = await db
        .insertInto('cluster_counters')
        .values({ name: `once ${name}`, value: slot })
        .onConflict((conflict) =>
          conflict.column('name').doUpdateSet({ value: slot }).where('cluster_counters.value', '<', slot),
        )
        .executeTakeFirst();
      return raised.numInsertedOrUpdatedRows === 1n;
    });
  }

  /** Gives the last of `count` numbers, all higher than any given before. One statement, so that no lock waits on us. */
  async draw(name: string, count: number): Promise<number> {
    const { value } = await this.db
      .insertInto('cluster_counters')
      .values({ name, value: count })
      .onConflict((conflict) => conflict.column('name').doUpdateSet({ value: sql`cluster_counters.value + ${count}` }))
      .returning('value')
      .executeTakeFirstOrThrow();
    return value;
  }

  /** It waits for the transactions that are sending mail, so each change is either in the tables by then or is told. */
  async join(lease: string, name: string, lastsMs: number): Promise<void> {
    await sql`insert into masters (lease, name, expires_ms)
      select ${lease}, ${name}, ${now()} + ${lastsMs} from pg_advisory_xact_lock(${JOIN_LOCK})`.execute(this.db);
  }

  /** False when the lease has been taken away. */
  async renew(lease: string, lastsMs: number): Promise<boolean> {
    const own = this.db.updateTable('masters').where('lease', '=', lease);
    return (await own.set({ expires_ms: sql`${now()} + ${lastsMs}` }).executeTakeFirst()).numUpdatedRows === 1n;
  }

  async members(): Promise<Member[]> {
    const { rows } = await sql<Pick<MasterRow, 'lease' | 'name'> & { overdue: number }>`
      select lease, name, expires_ms < ${now()} as overdue from masters order by name`.execute(this.db);
    return rows.map(({ lease, name, overdue }) => ({ lease, name, isOverdue: Boolean(overdue) }));
  }

  /** Takes a lease away, which leaves its jobs without an owner. It may have to be called again, and never waits. */
  async expel(lease: string, onlyIfOverdue: boolean): Promise<void> {
    const row = sql`masters where lease = ${lease} ${onlyIfOverdue ? sql`and expires_ms < ${now()}` : sql``}`;
    // The server's own timeout misses a master that froze in the middle of a statement.
    await sql`select pg_terminate_backend(pid) from pg_stat_activity where usename = current_user
      and application_name = ${sessionNameOf(lease)} and exists (select from ${row})`.execute(this.db);
    await sql`delete from masters where lease in (select lease from ${row} for update skip locked)`.execute(this.db);
  }

  /** After all that was asked to be written before. */
  leave(lease: string): Promise<unknown> {
    return this.writer.attempt((db) => db.deleteFrom('masters').where('lease', '=', lease).execute());
  }

  /**
   * Gives the means to send messages. Each is committed with what else is written at that moment, and `bundle` turns
   * all of a transaction into one recipient's rows. It must do so alike when it is asked again.
   */
  outbox<Message>(
    sender: string,
    bundle: (messages: readonly Message[], recipient: string) => Pick<MailRow, 'number' | 'body'>[],
  ): (message: Message) => Promise<void> {
    return this.writer.grouped('insist', async (db, messages: readonly Message[]) => {
      await sql`select set_config('application_name', ${sessionNameOf(sender)}, true),
        pg_advisory_xact_lock_shared(${JOIN_LOCK})`.execute(db);
      const { rows } = await sql<{ lease: string }>`select lease from masters where lease <> ${sender}`.execute(db);
      for (const { lease } of rows) {
        for (const row of bundle(messages, lease)) {
          const { number, body } = this.cipher.encrypt('mail', {
            number: row.number,
            body: compressed(row.body),
            recipient: lease,
            sender,
          });
          await sql`with sent as (insert into mail values (${lease}, ${sender}, ${number}, ${body}) on conflict do nothing)
            select pg_notify(${CHANNEL}, ${lease})`.execute(db);
        }
      }
    });
  }

  /** Each sender's rows in order. */
  async mail(recipient: string, marks: MailMarks): Promise<{ rows: MailRow[]; hasMore: boolean }> {
    const { rows } = await sql<MailRow>`select * from mail where recipient = ${recipient} and not ${isRead(marks)}
      order by sender, number limit ${sql.lit(MAIL_ROWS_A_PAGE)}`.execute(this.db);
    const bodyOf = (row: MailRow): Uint8Array => opened(this.cipher.decrypt('mail', row).body).expanded();
    return { rows: rows.map((row) => ({ ...row, body: bodyOf(row) })), hasMore: rows.length === MAIL_ROWS_A_PAGE };
  }

  async discardMail(recipient: string, marks: MailMarks): Promise<void> {
    await sql`delete from mail where recipient = ${recipient} and ${isRead(marks)}`.execute(this.db);
  }

  async discardMailToNobody(): Promise<void> {
    await sql`delete from mail where ctid = any(array(
      select ctid from mail where recipient not in (select lease from masters) for update skip locked))`.execute(
      this.db,
    );
  }
}
