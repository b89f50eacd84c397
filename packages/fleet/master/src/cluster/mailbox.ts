import { pack, unpack } from '@saltern/codecs';
import type { Logger } from '@saltern/config';
import type { ClusterRecords, MailRow } from '@saltern/store';
import { describeError, type Loose, type Mapping, UserError } from '@saltern/values';
import { coalesced } from './coalesce.ts';
import type { Membership } from './membership.ts';
import { type Kind, LASTING, type Messages, toRecord } from './messages.ts';

interface Outgoing {
  /** For all others when absent. */
  readonly to?: string;
  readonly number: number;
  readonly bytes: Uint8Array;
}

const ROW_BYTES = 2 ** 20;
const MAX_UNSENT_BYTES = 64 * 2 ** 20;
/** How long the database may leave a read unanswered before it counts as away; and then, how long it gets to be back. */
const [READ_TIMEOUT_MS, READ_TIMEOUT_WHILE_AWAY_MS] = [4000, 250];

/** A row has the number of its last message. */
function bundle(messages: readonly Outgoing[], recipient: string): Pick<MailRow, 'number' | 'body'>[] {
  const own = messages.filter(({ to = recipient }) => to === recipient);
  const rows: Pick<MailRow, 'number' | 'body'>[] = [];
  let [start, size] = [0, 0];
  for (const [index, { number, bytes }] of own.entries()) {
    size += bytes.length;
    if (size < ROW_BYTES && index < own.length - 1) continue;
    rows.push({ number, body: pack(own.slice(start, index + 1).map((message) => message.bytes)) });
    [start, size] = [index + 1, 0];
  }
  return rows;
}

/**
 * Messages between masters, through a table. All that a master has to say to another by the time of a transaction is
 * one row and one notice. A notice only wakes the reader, so nothing is lost with it.
 */
export class Mailbox {
  /** What messages only took note of is done here, once for many. A read is not complete before. */
  afterReading = async (): Promise<void> => {};
  /** A message could not be acted on, and may have told of anything. */
  onMissed = (): void => {};
  /** Reads all that has come. */
  readonly read = coalesced(() => this.readAll());
  private readonly handlers = new Map<string, (message: never, sender: string) => void>();
  private outbox?: { readonly lease: string; send(message: Outgoing): Promise<void> };
  private sent = 0;
  private unsentBytes = 0;
  private inbox = { lease: '', marks: new Map<string, number>(), hasRead: false };
  private caughtUpAt = performance.now();
  private progress = 0;
  private isAway = false;
  private isDropping = false;
  private catchingUp?: { readonly read: Promise<boolean>; readonly outcome: Promise<boolean> };

  constructor(
    private readonly records: ClusterRecords,
    private readonly membership: Membership,
    private readonly log: Logger,
  ) {}

  on<K extends Kind>(kind: K, handler: (message: Messages[K], sender: string) => void): void {
    this.handlers.set(kind, handler);
  }

  post<K extends Kind>(kind: K, message: Messages[K], to?: string): void {
    const { lease } = this.membership;
    if (this.outbox?.lease !== lease) this.outbox = { lease, send: this.records.outbox(lease, bundle) };
    const bytes = pack([kind, message as Loose]);
    const sending = this.outbox.send({ to, number: ++this.sent, bytes });
    this.unsentBytes += bytes.length;
    void sending.then(() => {
      this.unsentBytes -= bytes.length;
    });
  }

  /** For a message that nobody waits for. It is dropped while too many wait for the store, or if it nests too deeply. */
  postIfAble<K extends Kind>(kind: K, message: Messages[K], to: string): void {
    try {
      // An offer is bounded by its job, and dropping it would write its minions off.
      if (kind !== 'offer' && this.unsentBytes > MAX_UNSENT_BYTES)
        throw new UserError('too much is waiting for the store');
      this.post(kind, message, to);
      this.isDropping = false;
    } catch (error) {
      if (!this.isDropping)
        this.log.warn(`A message ('${kind}') to another master was dropped: ${describeError(error)}`);
      this.isDropping = true;
    }
  }

  /** Whether all that was posted before this call has been acted on. */
  catchUp(): Promise<boolean> {
    const read = this.read();
    if (this.catchingUp?.read !== read || this.isAway) this.catchingUp = { read, outcome: this.whileAnswered(read) };
    return this.catchingUp.outcome;
  }

  /** How long it is since this master last knew all that the others had stored. */
  behindMs(): number {
    return performance.now() - this.caughtUpAt;
  }

  async discardRead(): Promise<void> {
    const { inbox } = this;
    if (!inbox.hasRead) return;
    const marks = new Map(inbox.marks);
    inbox.hasRead = false;
    await this.records.discardMail(inbox.lease, marks);
    for (const [sender, number] of marks)
      if (!this.membership.has(sender) && inbox.marks.get(sender) === number) inbox.marks.delete(sender);
  }

  private whileAnswered(read: Promise<boolean>): Promise<boolean> {
    return new Promise((resolve) => {
      let { progress } = this;
      // After a stall of this process, the answer may be waiting unread: hence the turn of the event loop.
      const judge = (): void => {
        if (progress === this.progress) end(false);
        progress = this.progress;
      };
      const timer = setInterval(
        () => setImmediate(judge),
        this.isAway ? READ_TIMEOUT_WHILE_AWAY_MS : READ_TIMEOUT_MS,
      ).unref();
      const end = (isRead: boolean): void => {
        clearInterval(timer);
        this.isAway = !isRead;
        resolve(isRead);
      };
      read.then(end, () => end(false));
    });
  }

  /** False unless the master had one lease throughout, as it misses messages between two. */
  private async readAll(): Promise<boolean> {
    const { records, membership } = this;
    const { lease, isJoined } = membership;
    const beganAt = performance.now();
    for (let hasMore = true; hasMore; ) {
      if (this.inbox.lease !== membership.lease)
        this.inbox = { lease: membership.lease, marks: new Map(), hasRead: false };
      const { inbox } = this;
      const page = await records.mail(inbox.lease, inbox.marks);
      this.progress++;
      // After the mail, so that a sender who is not among them has gone, and is not merely new.
      await membership.look();
      this.progress++;
      if (inbox.lease !== membership.lease) return false;
      for (const row of page.rows) {
        inbox.marks.set(row.sender, row.number);
        inbox.hasRead = true;
        if (!membership.isOwn(row.sender)) this.open(row);
      }
      ({ hasMore } = page);
    }
    await this.afterReading();
    this.isAway = false;
    if (!isJoined || lease !== membership.lease) return false;
    this.caughtUpAt = beganAt;
    return true;
  }

  private open({ sender, body }: MailRow): void {
    const isMember = this.membership.has(sender);
    for (const bytes of unpack(body) as Uint8Array[]) {
      try {
        const [kind, fields] = unpack(bytes) as [Kind, Mapping];
        if (isMember || LASTING.includes(kind)) this.handlers.get(kind)?.(toRecord<never>(fields), sender);
      } catch (error) {
        this.log.error(`A message from another master could not be acted on: ${describeError(error)}`);
        this.onMissed();
      }
    }
  }
}
