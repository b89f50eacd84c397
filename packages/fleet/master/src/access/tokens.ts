import { createHash, randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { UnavailableError } from '@saltern/client';
import type { TokenRecords, TokenRow } from '@saltern/store';
import { type AccountState, digestOf, isSamePassword } from './account-state.ts';
import type { Passwords } from './passwords.ts';

const MAX_TOKENS_A_USER = 10_000;
/** How soon a stream ends after a logout on another master of the cluster. */
const RECHECK_MS = 2000;

/** A token has 256 random bits, so a quick hash protects it, and the time that a look-up takes tells nothing. */
const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

/** A token that holds, with what is known of its user now. */
export interface ValidToken {
  readonly token: string;
  readonly row: TokenRow;
  readonly accountState: AccountState;
}

export class Tokens {
  private readonly removals = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly records: TokenRecords,
    private readonly passwords: Pick<Passwords, 'accountStateOf'>,
  ) {}

  async make(
    holder: Pick<TokenRow, 'eauth' | 'username'>,
    accountState: AccountState,
    seconds: number,
  ): Promise<ValidToken> {
    const [token, start_ms] = [randomBytes(32).toString('hex'), Date.now()];
    const row = {
      ...holder,
      user_groups: accountState.groups.join('\n'),
      credential_digest: digestOf(token, accountState),
      hash: hashOf(token),
      start_ms,
      expire_ms: start_ms + Math.ceil(seconds * 1000),
    };
    await this.records.add(row, MAX_TOKENS_A_USER);
    return { token, row, accountState };
  }

  /** Nothing for a token that has expired or was given up, or whose user is gone, is locked or has another password. */
  async find(token: string): Promise<ValidToken | undefined> {
    const row = await this.records.find(hashOf(token)).catch((cause) => {
      throw new UnavailableError('The master cannot read its store', { cause });
    });
    if (!row || row.expire_ms <= Date.now()) return undefined;
    const accountState = await this.passwords.accountStateOf(row.eauth, row.username);
    return accountState && isSamePassword(row.credential_digest, token, accountState)
      ? { token, row, accountState }
      : undefined;
  }

  async remove({ row: { hash } }: ValidToken): Promise<void> {
    await this.records.remove(hash);
    this.removals.emit(hash);
  }

  /**
   * Calls `onEnd` when the token no longer holds, its user's groups change, or nobody can say. Returns how to stop
   * watching.
   */
  watch({ token, row: { hash, expire_ms }, accountState }: ValidToken, onEnd: () => void): () => void {
    let timer: NodeJS.Timeout | undefined;
    const recheck = async (): Promise<void> => {
      const now = await this.find(token).catch(() => undefined);
      if (timer === undefined) return;
      if (now?.accountState.groups.join('\n') === accountState.groups.join('\n')) wait();
      else onEnd();
    };
    const wait = (): void => {
      timer = setTimeout(recheck, Math.max(1, Math.min(RECHECK_MS, expire_ms - Date.now())));
    };
    wait();
    this.removals.once(hash, onEnd);
    return () => {
      clearTimeout(timer);
      timer = undefined;
      this.removals.off(hash, onEnd);
    };
  }
}
