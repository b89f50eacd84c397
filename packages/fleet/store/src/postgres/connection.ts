import { Socket } from 'node:net';
import { errorCode, messageOf, UserError } from '@saltern/values';
import pg from 'pg';
import { bindable, restoredText } from '../columns.ts';

export interface ConnectionOptions {
  readonly url: string;
  /** What `pg_stat_activity` shows. */
  readonly application: string;
  /** How long the server may say nothing during a query. A large answer may take longer, as long as it flows. */
  readonly silenceMs: number;
}

/** False for what waiting cannot mend, such as a wrong password, database name or certificate. */
function mayPass(cause: unknown): boolean {
  // Poolers give 08P01 for a wrong password too.
  if (cause instanceof pg.DatabaseError) return /^(080|53|57P)/.test(cause.code ?? '');
  if (!(cause instanceof Error) || cause instanceof AggregateError || 'syscall' in cause) return true;
  return errorCode(cause) === 'ECONNRESET' || /^(Connection terminated|timeout expired)/.test(cause.message);
}

/** The server is absent, frozen or shutting down, which says nothing about the query. */
export class UnreachableError extends UserError {
  readonly mayPass: boolean;

  constructor(cause: unknown) {
    // Node gives an error without a message when every address of a name refuses.
    super(`PostgreSQL cannot be reached: ${messageOf(cause) || errorCode(cause)}`);
    this.mayPass = mayPass(cause);
  }
}

const CONNECT_MS = 5000;
const MAX_IDLE_TRANSACTION_MS = 60_000;
const MAX_PREPARED_STATEMENTS = 200;
/** Inserts of many rows come in many lengths, and would crowd out the rest. */
const MAX_PREPARED_PARAMETERS = 32;

const { BOOL, INT8, NUMERIC, TEXT } = pg.types.builtins;
const AS_ON_SQLITE = new Map<number, (text: string) => unknown>([
  [BOOL, (text) => Number(text === 't')],
  [INT8, Number],
  [NUMERIC, Number],
  [TEXT, restoredText],
]);
const types = { getTypeParser: (oid: number) => AS_ON_SQLITE.get(oid) ?? pg.types.getTypeParser(oid) };

/**
 * A frozen master loses its locks before the others give up waiting for them. A prepared plan outlasts a table's growth
 * from nothing to a whole fleet, so it must use the indexes from the start.
 */
const sessionSettings = (silenceMs: number): string => `
  set idle_in_transaction_session_timeout = ${Math.min(Math.round(silenceMs * 0.6), MAX_IDLE_TRANSACTION_MS)};
  set lock_timeout = ${Math.round(silenceMs * 0.9)};
  set enable_seqscan = off;
  set jit = off;
  set default_transaction_isolation = 'read committed';
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

/** One session with the server, on which nothing waits for ever. */
export class Connection {
  /** Resolves, with the reason, once the connection is of no more use. */
  readonly lost: Promise<UnreachableError>;
  onNotification?: (channel: string, payload: string) => void;
  /** Called when nothing has passed for `silenceMs`, between queries. */
  onQuiet?: () => void;
  private readonly socket = new Socket();
  private readonly client: pg.Client;
  private readonly statementNames = new Map<string, string>();
  private reason?: UnreachableError;
  private announceLoss!: (reason: UnreachableError) => void;
  private lastQuery: Promise<unknown> = Promise.resolve();
  private unanswered = 0;

  private constructor({ url, application, silenceMs }: ConnectionOptions) {
    this.lost = new Promise((resolve) => {
      this.announceLoss = resolve;
    });
    this.client = new pg.Client({
      connectionString: url,
      application_name: application,
      connectionTimeoutMillis: CONNECT_MS,
      stream: () => this.socket,
      types: types as pg.CustomTypesConfig,
    });
    this.client.on('error', (error) => this.lose(error));
    this.client.on('notification', ({ channel, payload = '' }) =>
      this.onNotification?.(channel, restoredText(payload)),
    );
    this.socket.setTimeout(silenceMs).on('timeout', () => {
      if (this.unanswered === 0) return this.onQuiet?.();
      // It may be this process that was stalled, with the answer waiting unread.
      const { bytesRead } = this.socket;
      setImmediate(() => bytesRead === this.socket.bytesRead && this.lose(`no answer in ${silenceMs / 1000} seconds`));
    });
  }

  static async open(options: ConnectionOptions): Promise<Connection> {
    const connection = new Connection(options);
    try {
      await connection.client.connect();
      await connection.run({ text: sessionSettings(options.silenceMs) });
    } catch (cause) {
      throw connection.lose(cause);
    }
    return connection;
  }

  get isLost(): boolean {
    return this.reason !== undefined;
  }

  async query(text: string, parameters: readonly unknown[] = []): Promise<pg.QueryResult> {
    const { statementNames: names } = this;
    const isWorthPreparing = parameters.length > 0 && parameters.length <= MAX_PREPARED_PARAMETERS;
    if (isWorthPreparing && names.size < MAX_PREPARED_STATEMENTS && !names.has(text)) names.set(text, `s${names.size}`);
    return this.run({ text, name: names.get(text), values: parameters.map(bindable) });
  }

  /** It does not wait for the server, which may be frozen. An open transaction is rolled back. */
  close(): void {
    if (this.reason) return;
    this.reason = new UnreachableError('the connection was closed');
    this.announceLoss(this.reason);
    void this.client.end();
    this.socket.destroySoon();
  }

  private async run(query: pg.QueryConfig): Promise<pg.QueryResult> {
    const answer = this.lastQuery.then(() => this.client.query(query));
    this.lastQuery = answer.catch(() => {});
    this.unanswered++;
    try {
      return await answer;
    } catch (error) {
      // The classes of "connection exception" and "operator intervention", and the end of an idle transaction.
      if (error instanceof pg.DatabaseError && !/^(08|57P|25P03)/.test(error.code ?? '')) throw error;
      throw this.lose(error);
    } finally {
      this.unanswered--;
    }
  }

  private lose(cause: unknown): UnreachableError {
    this.reason ??= new UnreachableError(cause);
    this.announceLoss(this.reason);
    this.socket.destroy();
    return this.reason;
  }
}
