import type { Credentials, Login } from '@saltern/client';
import { equals } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { AccessList } from './access-list.ts';
import type { AccountState } from './account-state.ts';
import { assertMayTarget } from './limits.ts';
import { LocalUsers } from './local-users.ts';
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

/** The one place where credentials become a user with rights. Rights come from the config, never from a token. */
export class Authenticator {
  readonly tokens: Tokens;
  private readonly passwords: Passwords;
  private readonly localUsers: LocalUsers;
  private rules: ReturnType<typeof rulesOf>;

  constructor(private readonly parts: Parts<'settings' | 'log' | 'store' | 'matcher'>) {
    const { settings, log, store } = parts;
    this.passwords = new Passwords(settings, log);
    this.tokens = new Tokens(store.tokens, this.passwords);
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
    const now = await this.passwords.accountStateOf(login.eauth, login.user).catch(() => undefined);
    return now?.credential === accountState.credential;
  }

  /** Throws for credentials that are wrong, and for those of a user to whom the config grants nothing. */
  async identify(credentials: Credentials): Promise<Principal> {
    for (;;) {
      const { rules } = this;
      const principal = await this.principalOf(credentials);
      if (principal.kind === 'user') await this.parts.matcher.prepare(principal.rights.targets());
      // Rights from before a reload must not outlast it.
      if (rules === this.rules) return principal;
    }
  }

  private async principalOf(credentials: Credentials): Promise<Principal> {
    switch (credentials.kind) {
      case 'none':
        return { kind: 'nobody' };
      case 'password': {
        const { eauth, username, password, address = 'this machine' } = credentials;
        const hasEntry = (groups: readonly string[]): boolean =>
          Boolean(this.rules.lists.get(eauth)?.grantOf(username, groups).rules.length);
        const accountState = await this.passwords.check({ eauth, username, address }, password, hasEntry);
        return this.userOf('password', eauth, username, accountState);
      }
      case 'token': {
        const token = await this.tokens.find(credentials.token);
        if (!token) throw unknownCaller();
        return this.userOf('token', token.row.eauth, token.row.username, token.accountState, token);
      }
      case 'local': {
        const { username, key } = credentials;
        const groups = this.localUsers.groupsOf(username, key);
        return this.userOf('local', 'publisher_acl', username, groups && { groups, credential: '' });
      }
    }
  }

  /** `claimed` is who a command says that it acts for, which counts only from the master's own user. */
  async requesterOf(principal: Principal, claimed: string): Promise<Requester> {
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

  async logIn({ login, accountState, proof }: User, wantedSeconds?: number): Promise<Login & { token: string }> {
    // A token that could make tokens would never expire.
    if (proof !== 'password') throw unknownCaller();
    const { token_expire, token_expire_user_override: override } = this.parts.settings;
    const mayChoose = typeof override === 'boolean' ? override : override.get(login.eauth)?.includes(login.user);
    const holder = { eauth: login.eauth, username: login.user };
    const { token, row } = await this.tokens.make(
      holder,
      accountState,
      (mayChoose ? wantedSeconds : undefined) ?? token_expire,
    );
    return { ...login, token, startMs: row.start_ms, expireMs: row.expire_ms };
  }

  /** Leaves a key where only this user can read it, if `publisher_acl` has anything for them. */
  async introduce(username: string): Promise<void> {
    const account = this.parts.settings.publisher_acl.size > 0 && (await this.localUsers.accountOf(username));
    if (!account || this.rules.localList.grantOf(username, account.groups).rules.length === 0)
      throw notAllowed(username, 'use the master without a login, having no entry in publisher_acl');
    await this.localUsers.leaveKey(username, account);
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
    const login = { user, eauth, perms: grant.perms, startMs: token?.row.start_ms, expireMs: token?.row.expire_ms };
    return { kind: 'user', proof, login, accountState, token, rights: new Rights(grant.rules, this.parts.matcher) };
  }
}
