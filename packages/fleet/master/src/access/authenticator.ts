import type { Credentials, Login } from '@saltern/client';
import type { TokenHolder } from '@saltern/store';
import { equals, UserError } from '@saltern/values';
import { callerOf } from '../audit/local-requests.ts';
import { LoginRefusal } from '../audit/refusals.ts';
import type { Parts } from '../parts.ts';
import { AccessList } from './access-list.ts';
import type { AccountState } from './account-state.ts';
import { ApiTokens } from './api-tokens.ts';
import { assertMayTarget } from './limits.ts';
import { LocalUsers } from './local-users.ts';
import { isSameButForCase } from './names.ts';
import { Passwords } from './passwords.ts';
import { blacklistOf, notAllowed, type Principal, requesterOf, type User, unknownCaller } from './principal.ts';
import type { Requester } from './requester.ts';
import { Rights } from './rights.ts';
import { Tokens, type ValidToken } from './tokens.ts';

const SUDO = 'sudo_';

const rulesOf = ({ settings, log }: Parts<'settings' | 'log'>) => ({
  localList: AccessList.of(settings, undefined, log.warn),
  lists: new Map([...settings.external_auth.keys()].map((eauth) => [eauth, AccessList.of(settings, eauth, log.warn)])),
  isBarred: blacklistOf(settings),
});

const isAdmitted = (admitted: ReadonlyMap<string, boolean>, name: string): boolean =>
  admitted.get(name) ?? [...admitted].find(([key]) => isSameButForCase(key, name))?.[1] ?? admitted.get('*') ?? false;

/** The one place where credentials become a user with rights. Rights come from the config, never from a token. */
export class Authenticator {
  readonly tokens: Tokens;
  private readonly passwords: Passwords;
  private readonly localUsers: LocalUsers;
  private rules: ReturnType<typeof rulesOf>;

  constructor(private readonly parts: Parts<'audit' | 'settings' | 'log' | 'store' | 'matcher' | 'cluster'>) {
    const { settings, log, store, cluster } = parts;
    this.passwords = new Passwords(settings, log);
    this.tokens = new Tokens(store.tokens, this.passwords, cluster, settings.store === undefined);
    this.localUsers = new LocalUsers(settings.sock_dir);
    this.rules = rulesOf(parts);
  }

  reload(): void {
    this.passwords.reload();
    this.rules = rulesOf(this.parts);
  }

  /** Whether a user who was let in before a reload has kept their password and all their rights. */
  async stillHolds({ proof, login, accountState }: User): Promise<boolean> {
    const perms = this.listOf(proof, login.eauth)?.grantOf(login.user, accountState.groups).perms ?? [];
    if (!login.perms.every((held) => perms.some((each) => equals(each, held)))) return false;
    if (proof === 'local') return true;
    const now = await this.passwords
      .accountStateOf(login.eauth, login.user, accountState.groups)
      .catch(() => undefined);
    return now?.credential === accountState.credential;
  }

  /** Throws for credentials that are wrong, and for those of a user to whom the config grants nothing. */
  async identify(credentials: Credentials): Promise<Principal> {
    if (credentials.kind === 'none') return { kind: 'nobody', address: credentials.address };
    for (;;) {
      const { rules } = this;
      const user = await this.userBy(credentials);
      await this.parts.matcher.prepare(user.rights.targets());
      // Rights from before a reload must not outlast it.
      if (rules === this.rules) return { ...user, address: credentials.address };
    }
  }

  /** `claimed` is who a command says that it acts for, which counts only from the master's own user. */
  async requesterOf(principal: Principal, claimed: string): Promise<Requester> {
    const requester = await this.rightsOf(principal, claimed);
    const user = principal.kind === 'user' ? principal : undefined;
    const parts = { ...this.parts, tokens: this.tokens, lookUp: (holder: TokenHolder) => this.lookUp(holder) };
    return {
      ...requester,
      actor: callerOf(principal, claimed),
      apiTokens: () => new ApiTokens(parts, requester, user),
    };
  }

  beginSignOn(eauth: string, secret: string): Promise<string> {
    return this.passwords.beginSignOn(eauth, secret);
  }

  async logIn({ login, accountState, proof }: User, wantedSeconds?: number): Promise<Login & { token: string }> {
    // A token that could make tokens would never expire.
    if (proof !== 'password' && proof !== 'signOn') throw unknownCaller();
    const { token_expire, token_expire_user_override: override } = this.parts.settings;
    const mayChoose = typeof override === 'boolean' ? override : override.get(login.eauth)?.includes(login.user);
    const holder = { eauth: login.eauth, username: login.user };
    const [now, seconds] = [Date.now(), (mayChoose ? wantedSeconds : undefined) ?? token_expire];
    await this.tokens.noteGroups(holder, accountState);
    const { token, row } = await this.tokens.make(holder, accountState, now, now + seconds * 1000);
    return { ...login, token, startMs: row.start_ms, expireMs: row.expire_ms };
  }

  /** Leaves a key where only this user can read it, if `publisher_acl` has anything for them. */
  async introduce(username: string): Promise<void> {
    const account = this.parts.settings.publisher_acl.size > 0 && (await this.localUsers.accountOf(username));
    if (!account || this.rules.localList.grantOf(username, account.groups).rules.length === 0)
      throw notAllowed(username, 'use the master without a login, having no entry in publisher_acl');
    await this.localUsers.leaveKey(username, account);
  }

  private async userBy(credentials: Exclude<Credentials, { kind: 'none' }>): Promise<User> {
    if (credentials.kind === 'token') {
      const token = await this.tokens.find(credentials.token);
      if (!token) throw unknownCaller();
      return this.userOf('token', token.row.eauth, token.row.username, token.accountState, token);
    }
    if (credentials.kind === 'local') {
      const { username, key } = credentials;
      const groups = this.localUsers.groupsOf(username, key);
      return this.userOf('local', 'publisher_acl', username, groups && { groups, credential: '' });
    }
    const { kind, eauth, address = 'this machine', admitted } = credentials;
    const attempt = { eauth, address, username: kind === 'password' ? credentials.username : '' };
    let refusal: LoginRefusal | undefined;
    const objection = (name: string, groups: readonly string[]): string | undefined => {
      const byPlace = admitted && !isAdmitted(admitted, name) ? 'may not log in from there, by api_acl' : undefined;
      const why = this.hasEntry(eauth, name, groups) ? byPlace : 'has no entry in external_auth';
      if (why) refusal = new LoginRefusal(unknownCaller(), name, why);
      return why;
    };
    const accountState = await (kind === 'password'
      ? this.passwords.check(attempt, credentials.password, objection)
      : this.passwords.finishSignOn(attempt, credentials.reply, credentials.secret, objection));
    if (refusal) throw refusal;
    return this.userOf(kind, eauth, accountState?.name ?? attempt.username, accountState);
  }

  private hasEntry(eauth: string, name: string, groups: readonly string[]): boolean {
    return Boolean(this.rules.lists.get(eauth)?.grantOf(name, groups).rules.length);
  }

  private async lookUp({ eauth, username }: TokenHolder): Promise<AccountState | undefined> {
    if (this.tokens.longestMsOf(eauth) < Infinity)
      throw new UserError(`The master cannot look users of ${eauth} up, so only they can make their tokens`);
    const found = await this.passwords.accountStateOf(eauth, username, []);
    return found && this.hasEntry(eauth, found.name ?? username, found.groups) ? found : undefined;
  }

  private async rightsOf(principal: Principal, claimed: string): Promise<Requester> {
    if (principal.kind === 'nobody') throw unknownCaller();
    if (principal.kind === 'user') {
      const requester = requesterOf(principal.login.user, this.rules.isBarred, principal.rights);
      const { proof, login, accountState } = principal;
      const grantee = {
        eauth: proof === 'local' ? undefined : login.eauth,
        name: login.user,
        groups: [...accountState.groups],
      };
      return {
        ...requester,
        grantee,
        assertMayTarget: (targeting) => assertMayTarget(principal, targeting, this.parts),
      };
    }
    const { sudo_acl, publisher_acl } = this.parts.settings;
    const name = claimed.slice(SUDO.length);
    if (!(sudo_acl && publisher_acl.size > 0 && claimed.startsWith(SUDO)) || name === 'root')
      return requesterOf(claimed, this.rules.isBarred);
    const groups = [...((await this.localUsers.accountOf(name))?.groups ?? [])];
    const rights = new Rights(this.rules.localList.grantOf(name, groups).rules, this.parts.matcher);
    await this.parts.matcher.prepare(rights.targets());
    return { ...requesterOf(claimed, this.rules.isBarred, rights), grantee: { name, groups } };
  }

  private listOf(proof: User['proof'], eauth: string): AccessList | undefined {
    return proof === 'local' ? this.rules.localList : this.rules.lists.get(eauth);
  }

  private userOf(
    proof: User['proof'],
    eauth: string,
    user: string,
    accountState?: AccountState,
    token?: ValidToken,
  ): User {
    const grant = accountState && this.listOf(proof, eauth)?.grantOf(user, accountState.groups);
    if (!accountState || !grant?.rules.length) throw unknownCaller();
    const { start_ms: startMs, expire_ms: expireMs, name } = token?.row ?? {};
    const login = { user, eauth, perms: grant.perms, startMs, expireMs, tokenName: name ?? undefined };
    return { kind: 'user', proof, login, accountState, token, rights: new Rights(grant.rules, this.parts.matcher) };
  }
}
