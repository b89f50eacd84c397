import { createHash, randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { UnavailableError } from '@saltern/client';
import type { TokenRecords, TokenRow } from '@saltern/store';

const MAX_TOKENS_A_USER = 10_000;
/** How soon a stream ends after a logout on another master of the cluster. */
const RECHECK_MS = 2000;

/** A token has 256 random bits, so a quick hash protects it, and the time that a look-up takes tells nothing. */
const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

export class Tokens {
  private readonly removals = new EventEmitter().setMaxListeners(0);

  constructor(private readonly records: TokenRecords) {}

  async make(
    holder: Pick<TokenRow, 'eauth' | 'username' | 'user_groups'>,
    seconds: number,
  ): Promise<{ token: string; row: TokenRow }> {
    const [token, start_ms] = [randomBytes(32).toString('hex'), Date.now()];
    const row = { ...holder, hash: hashOf(token), start_ms, expire_ms: start_ms + Math.ceil(seconds * 1000) };
    await this.records.add(row, MAX_TOKENS_A_USER);
    return { token, row };
  }

  /** Nothing for a token that has expired or was given up. */
  find(token: string): Promise<TokenRow | undefined> {
    return this.holding(hashOf(token));
  }

  async remove({ hash }: TokenRow): Promise<void> {
    await this.records.remove(hash);
    this.removals.emit(hash);
  }

  /** Calls `onEnd` when the token no longer holds, or the store cannot say. Returns how to stop watching. */
  watch({ hash, expire_ms }: TokenRow, onEnd: () => void): () => void {
    let timer: NodeJS.Timeout | undefined;
    const recheck = async (): Promise<void> => {
      const holds = await this.holding(hash).catch(() => undefined);
      if (timer === undefined) return;
      if (holds) wait();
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

  private async holding(hash: string): Promise<TokenRow | undefined> {
    const row = await this.records.find(hash).catch((cause) => {
      throw new UnavailableError('The master cannot read its store', { cause });
    });
    return row && row.expire_ms > Date.now() ? row : undefined;
  }
}
