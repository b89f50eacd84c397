import { AccessError } from '@saltern/client';
import type { TokenHolder, TokenRow } from '@saltern/store';
import { DAY_MS, repr, UserError } from '@saltern/values';
import { actorOf } from '../audit/deed.ts';
import type { Parts } from '../parts.ts';
import type { AccountState } from './account-state.ts';
import { notAllowed, type User } from './principal.ts';
import type { Requester, TokenActions } from './requester.ts';
import { idOf, type Tokens, type ValidToken } from './tokens.ts';

const MAX_NAMED_A_USER = 100;
const DEFAULT_DAYS = 90;

interface TokenParts extends Parts<'audit' | 'settings' | 'store' | 'log'> {
  readonly tokens: Tokens;
  /** Nothing for one who could not log in now. */
  lookUp(holder: TokenHolder): Promise<AccountState | undefined>;
}

export const ownerOf = ({ eauth, username }: TokenHolder): string => `${eauth}/${username}`;

const isSame = (one: TokenHolder, other?: TokenHolder): boolean =>
  one.eauth === other?.eauth && one.username === other.username;

/** Without `user`, the caller is the master's own user. */
export class ApiTokens implements TokenActions {
  private readonly self?: TokenHolder;

  constructor(
    private readonly parts: TokenParts,
    private readonly requester: Requester,
    private readonly user?: User,
  ) {
    this.self = user && user.proof !== 'local' ? { eauth: user.login.eauth, username: user.login.user } : undefined;
  }

  async create(name: string, days?: number, owner = this.self): Promise<ValidToken> {
    const { user, requester } = this;
    const { settings, store, tokens, log } = this.parts;
    // Or one that was stolen would live on in its offspring after it was revoked.
    if (user?.login.tokenName) throw notAllowed(requester.user, 'make a token with an API token');
    if (!owner) throw new UserError('A token needs an owner in external_auth', { hint: 'Such as: owner=pam/kim' });
    if (requester.grantee && !isSame(owner, this.self))
      throw notAllowed(requester.user, "make a token for another, which is for the master's own user");
    const accountState = user?.accountState ?? (await this.parts.lookUp(owner));
    if (!accountState) throw new UserError(`${repr(ownerOf(owner))} is no user with an entry in external_auth`);
    const holder = { ...owner, username: accountState.name ?? owner.username };
    if ((await store.tokens.named(Date.now(), holder)).length >= MAX_NAMED_A_USER)
      throw new UserError(`A user can have ${MAX_NAMED_A_USER} API tokens`, { hint: 'Revoke one first.' });

    const now = Date.now();
    const limits: [endMs: number, why: string][] = [
      [now + settings.api_token_max_days * DAY_MS, `api_token_max_days is ${settings.api_token_max_days}`],
      [now + tokens.longestMsOf(owner.eauth), `the master cannot look users of ${owner.eauth} up later`],
      [user?.token?.row.expire_ms ?? Infinity, 'without a password, it ends with the login that makes it'],
    ];
    const wantedMs = now + (days ?? DEFAULT_DAYS) * DAY_MS;
    const [lastMs, why] = limits.reduce((first, other) => (other[0] < first[0] ? other : first));
    if (days !== undefined && wantedMs > lastMs) throw new UserError(`This token cannot hold that long: ${why}`);
    const made = await tokens.make({ ...holder, name }, accountState, now, Math.min(wantedMs, lastMs));
    log.info(`${repr(requester.user)} made the API token ${idOf(made.row)} for ${repr(ownerOf(holder))}`);
    this.record('token.create', made.row);
    return made;
  }

  async list(): Promise<TokenRow[]> {
    return this.within('tokens.list');
  }

  async revoke(id: string): Promise<TokenRow[]> {
    const rows = (await this.within('tokens.revoke')).filter((row) => idOf(row) === id);
    if (rows.length === 0) throw new UserError(`There is no token ${repr(id)} that you may revoke`);
    return this.remove(rows);
  }

  async revokeAllOf(owner: TokenHolder): Promise<TokenRow[]> {
    if (!isSame(owner, this.self) && !this.administers('tokens.revoke'))
      throw notAllowed(this.requester.user, "revoke another's tokens");
    const rows = await this.parts.store.tokens.allOf(owner, Date.now());
    // A name that is mistyped must not look as if its user had been shut out.
    if (rows.length === 0) throw new UserError(`${repr(ownerOf(owner))} has no token and no login`);
    return this.remove(rows);
  }

  private async remove(rows: TokenRow[]): Promise<TokenRow[]> {
    await Promise.all(rows.map((row) => this.parts.tokens.remove(row, this.user?.token)));
    for (const row of rows) {
      this.parts.log.info(`${repr(this.requester.user)} revoked the token ${idOf(row)} of ${repr(ownerOf(row))}`);
      this.record('token.revoke', row);
    }
    return rows;
  }

  private record(name: string, row: TokenRow): void {
    const expires = new Date(row.expire_ms).toISOString();
    const details = { id: idOf(row), name: row.name ?? null, owner: ownerOf(row), expires };
    this.parts.audit.note({ ...actorOf(this.requester), kind: 'login', function: name, details, outcome: 'done' });
  }

  private async within(fun: string): Promise<TokenRow[]> {
    const { tokens } = this.parts.store;
    if (this.administers(fun)) return tokens.named(Date.now());
    return this.self ? tokens.named(Date.now(), this.self) : [];
  }

  private administers(fun: string): boolean {
    try {
      this.requester.assertMayCall('runner', { fun, args: [], kwargs: new Map() });
      return true;
    } catch (error) {
      if (error instanceof AccessError) return false;
      throw error;
    }
  }
}
