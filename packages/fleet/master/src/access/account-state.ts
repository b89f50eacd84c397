import { createHmac } from 'node:crypto';
import { hostname } from 'node:os';
import { timerMs } from '@saltern/values';

/** What a way to log in knows of a user now, without their password. */
export interface AccountState {
  /** As the backend spells it, where that can differ from what was typed. */
  readonly name?: string;
  readonly groups: readonly string[];
  /** What it keeps of the password, such as its hash. Empty where that is out of reach. */
  readonly credential: string;
  /** Every master of a cluster gets the same `credential`. */
  readonly isCentral?: boolean;
}

/**
 * One way to log in. It gives nothing for a wrong password, and for a user who is gone or locked. An `AccessError` is
 * the same with a reason for the log; whatever else it throws means that it cannot tell.
 */
export interface Backend {
  check(username: string, password: string): Promise<AccountState | undefined>;
  /** `groups` are those of the user's login, for a backend that cannot look them up. */
  accountStateOf(username: string, groups: readonly string[]): Promise<AccountState | undefined>;
  /** Whether a file of this machine lists the account. Unlike a directory, that cannot lose it for a while. */
  hasOwnAccount?(username: string): Promise<boolean>;
  /** Such a backend's tokens hold no longer than this. */
  readonly longestSeconds?: number;
  /** In place of a password, a browser is sent to an address and comes back with a reply. */
  readonly signOn?: {
    begin(secret: string): Promise<string>;
    finish(reply: string, secret: string): Promise<AccountState>;
  };
}

const ANY_HOST = '*';
const OWN_ACCOUNT = 'own';

/** Without the token, which is stored nowhere, it is no help in guessing the password. */
const markOf = (token: string, { credential }: AccountState): string =>
  createHmac('sha256', token).update(credential).digest('hex');

/** Stored with a token: the mark of its password, the master that can judge that, and whether its files have the account. */
export const digestOf = (token: string, state: AccountState, isOwnAccount: boolean): string =>
  [markOf(token, state), state.isCentral ? ANY_HOST : hostname(), ...(isOwnAccount ? [OWN_ACCOUNT] : [])].join(' ');

/**
 * Each master of a cluster may have its own accounts and its own hash of the same password, so only the one that made
 * a digest judges by it. A master that is alone made them all, whatever its host was called.
 */
export function readDigest(digest: string | null | undefined, isAlone: boolean) {
  const [mark, host, kind] = digest?.split(' ') ?? [];
  const isOurs = host !== undefined && (isAlone || host === hostname() || host === ANY_HOST);
  return {
    isOfOwnAccount: isOurs && kind === OWN_ACCOUNT,
    fits: (token: string, state: AccountState): boolean => !isOurs || mark === markOf(token, state),
  };
}

/** A program or a directory takes too long to be asked for each request. Those of one user within this time share its answer. */
export class SharedAnswers<T> {
  private readonly answers = new Map<string, Promise<T>>();

  constructor(
    private readonly ms: number,
    private readonly ask: (username: string) => Promise<T>,
  ) {}

  get(username: string): Promise<T> {
    const known = this.answers.get(username);
    if (known) return known;
    const answer = this.ask(username);
    this.answers.set(username, answer);
    setTimeout(() => this.forget(username), timerMs(this.ms)).unref();
    return answer;
  }

  forget(username: string): void {
    this.answers.delete(username);
  }
}
