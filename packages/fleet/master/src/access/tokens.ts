import { createHash, randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '@saltern/client';
import type { TokenHolder, TokenRecords, TokenRow } from '@saltern/store';
import type { Cluster } from '../cluster/cluster.ts';
import { type AccountState, digestOf, readDigest } from './account-state.ts';
import { isSameButForCase } from './names.ts';
import type { Passwords } from './passwords.ts';

const MAX_TOKENS_A_USER = 10_000;
/** How soon a stream ends after its user has changed, or after a removal whose notice was lost. */
const RECHECK_MS = 2000;
const NOTE_USE_MS = 60_000;
/** A file of passwords may be empty for a moment while it is written. */
const SECOND_LOOK_MS = 250;
const CHANNEL = 'saltern_tokens';

/** A token has 256 random bits, so a quick hash protects it, and the time that a look-up takes tells nothing. */
const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

/** With a letter in front, so that a command line never reads it as a number. */
export const idOf = ({ hash }: TokenRow): string => `t${hash.slice(0, 12)}`;

/** A line break in a group's name would make two of it. */
const linesOf = ({ groups }: AccountState): string => groups.filter((group) => !group.includes('\n')).join('\n');

/** A token that holds, with what is known of its user now. */
export interface ValidToken {
  readonly token: string;
  readonly row: TokenRow;
  readonly accountState: AccountState;
}

export class Tokens {
  private readonly removals = new EventEmitter().setMaxListeners(0);
  /** Of requests that end their own token, and are still to be answered. */
  private readonly removers = new WeakSet<ValidToken>();

  constructor(
    private readonly records: TokenRecords,
    private readonly passwords: Pick<Passwords, 'accountStateOf' | 'hasOwnAccount' | 'longestSecondsOf'>,
    private readonly cluster: Pick<Cluster, 'notify' | 'listen'>,
    private readonly isAlone: boolean,
  ) {}

  /** Hears at once of the tokens that other masters remove. */
  followCluster(): Promise<void> {
    return this.cluster.listen(CHANNEL, { onNotice: (hash) => this.removals.emit(hash), onResumed() {} });
  }

  longestMsOf(eauth: string): number {
    return this.passwords.longestSecondsOf(eauth) * 1000;
  }

  async make(
    holder: TokenHolder & Pick<TokenRow, 'name'>,
    accountState: AccountState,
    start_ms: number,
    wantedEndMs: number,
  ): Promise<ValidToken> {
    // By its prefix, a scanner can find one that has leaked into a repository.
    const token = `${holder.name ? 'saltern_' : ''}${randomBytes(32).toString('hex')}`;
    const isOwnAccount = await this.passwords.hasOwnAccount(holder.eauth, holder.username);
    const row = {
      ...holder,
      user_groups: linesOf(accountState),
      credential_digest: digestOf(token, accountState, isOwnAccount === true),
      hash: hashOf(token),
      start_ms,
      expire_ms: Math.ceil(Math.min(wantedEndMs, start_ms + this.longestMsOf(holder.eauth))),
    };
    await this.records.add(row, MAX_TOKENS_A_USER);
    return { token, row, accountState };
  }

  /** For a backend that tells a user's groups only at a login: their earlier tokens follow. */
  async noteGroups(holder: TokenHolder, accountState: AccountState): Promise<void> {
    if (this.longestMsOf(holder.eauth) < Infinity) await this.records.setGroups(holder, linesOf(accountState));
  }

  /** Nothing for a token that has expired or was given up, or whose user is gone, is locked or has another password. */
  async find(token: string): Promise<ValidToken | undefined> {
    const row = await this.records.find(hashOf(token)).catch((cause) => {
      throw new UnavailableError('The master cannot read its store', { cause });
    });
    const now = Date.now();
    if (!row || Math.min(row.expire_ms, row.start_ms + this.longestMsOf(row.eauth)) <= now) return undefined;
    const groups = row.user_groups.split('\n').filter(Boolean);
    const accountState = await this.passwords.accountStateOf(row.eauth, row.username, groups);
    if (!accountState || !readDigest(row.credential_digest, this.isAlone).fits(token, accountState)) {
      // It is refused even if the store cannot be written.
      await this.removeIfOrphaned(row).catch(() => {});
      return undefined;
    }
    // The name is now only an alias of somebody.
    if (!isSameButForCase(accountState.name ?? row.username, row.username)) return undefined;
    // A store that cannot be written must not keep anybody out.
    if (row.name && now - (row.used_ms ?? 0) > NOTE_USE_MS) void this.records.noteUse(row.hash, now).catch(() => {});
    return { token, row, accountState };
  }

  /** So that one which is not used meanwhile does not wait for the next account of its owner's name. */
  async removeOrphans(): Promise<void> {
    for (const row of await this.records.named(Date.now())) await this.removeIfOrphaned(row);
  }

  /** `remover` is the token of the request that does this. */
  async remove({ hash }: TokenRow, remover?: ValidToken): Promise<void> {
    if (remover) this.removers.add(remover);
    await this.records.remove(hash);
    this.removals.emit(hash);
    await this.cluster.notify(CHANNEL, hash);
  }

  /** Returns how to stop listening. */
  onRemoval(token: ValidToken, onEnd: () => void): () => void {
    const listener = (): void => void (this.removers.has(token) || onEnd());
    this.removals.once(token.row.hash, listener);
    return () => this.removals.off(token.row.hash, listener);
  }

  /**
   * Calls `onEnd` when the token no longer holds, its user's groups change, or nobody can say. Returns how to stop
   * watching.
   */
  watch(valid: ValidToken, onEnd: () => void): () => void {
    const { token, row, accountState } = valid;
    let timer: NodeJS.Timeout | undefined;
    const recheck = async (): Promise<void> => {
      const now = await this.find(token).catch(() => undefined);
      if (timer === undefined) return;
      if (now?.accountState.groups.join('\n') === accountState.groups.join('\n')) wait();
      else onEnd();
    };
    const wait = (): void => {
      timer = setTimeout(recheck, Math.max(1, Math.min(RECHECK_MS, row.expire_ms - Date.now())));
    };
    wait();
    const stopListening = this.onRemoval(valid, onEnd);
    return () => {
      clearTimeout(timer);
      timer = undefined;
      stopListening();
    };
  }

  private async removeIfOrphaned(row: TokenRow): Promise<void> {
    const isGone = async (): Promise<boolean> =>
      (await this.passwords.hasOwnAccount(row.eauth, row.username)) === false;
    if (!readDigest(row.credential_digest, this.isAlone).isOfOwnAccount || !(await isGone())) return;
    await sleep(SECOND_LOOK_MS);
    if (await isGone()) await this.remove(row);
  }
}
