import { AccessError } from '@saltern/client';
import { messageOf, repr, UserError } from '@saltern/values';
import type { Entry } from 'ldapts';
import type { AccountState } from '../account-state.ts';
import { trustIn } from '../authorities.ts';
import { type Connection, TimeoutError, withConnection } from './connection.ts';
import { ACCOUNT_ATTRIBUTES, credentialOf, filterFor, groupsOf, isDisabled, valuesOf } from './entries.ts';
import { bindNameFor, firstValueOf, placeOfName } from './names.ts';
import { isDn, type LdapOptions } from './options.ts';

/** So that the logins which wait behind a silent server do not each wait for it again. */
const PASS_OVER_MS = 5000;

const reasonOf = (error: unknown): string =>
  error instanceof AggregateError ? error.errors.map(messageOf).join(', ') : messageOf(error).trim();

/** The users of `external_auth: ldap`. */
export class Directory {
  private readonly trust: ReturnType<typeof trustIn>;
  private readonly namePlace: ReturnType<typeof placeOfName>;
  /** One that fails goes to the end, so that it slows one login and not each. */
  private urls: readonly URL[];
  private readonly silentUntil = new Map<URL, number>();

  constructor(private readonly options: LdapOptions) {
    const { userDn, filter, caFile } = options;
    this.urls = options.urls;
    this.trust = trustIn(caFile);
    this.namePlace = placeOfName((userDn && isDn(userDn) ? userDn : filter) ?? '');
  }

  /** Nothing for a wrong password, and for a user who is gone or disabled. Without a password, it only looks them up. */
  async ask(username: string, password?: string): Promise<AccountState | undefined> {
    if (username.trim() === '' || password === '') return undefined;
    const faults: string[] = [];
    for (const url of this.urls) {
      if (performance.now() < (this.silentUntil.get(url) ?? 0)) {
        faults.push(`${url}: It gave no answer a moment ago`);
        continue;
      }
      try {
        return await withConnection(url, this.options, this.trust, (over) => this.account(over, username, password));
      } catch (error) {
        if (error instanceof AccessError) throw error;
        this.urls = [...this.urls.filter((other) => other !== url), url];
        if (error instanceof TimeoutError) this.silentUntil.set(url, performance.now() + PASS_OVER_MS);
        faults.push(`${url}: ${reasonOf(error)}`);
      }
    }
    throw new UserError(faults.join('; '));
  }

  private async account(over: Connection, typed: string, password?: string): Promise<AccountState | undefined> {
    const { searcher, userDn = '' } = this.options;
    if (searcher?.dn && !(await over.binds(searcher.dn, searcher.password)))
      throw new UserError('It refuses auth.ldap.binddn with auth.ldap.bindpw');
    if (!searcher && !(await over.binds(bindNameFor(userDn, typed), password ?? ''))) return undefined;

    const entry = await this.entryOf(over, typed);
    if (!entry && !searcher) throw new AccessError('authentication', `${repr(typed)} cannot find their own entry`);
    if (!entry || isDisabled(entry, Date.now())) return undefined;
    const name = this.nameOf(entry);
    if (name === undefined || (name !== typed && (await this.entryOf(over, name))?.dn !== entry.dn))
      throw new AccessError('authentication', `The entry ${repr(entry.dn)} shows no name that finds it again`);
    // Before the user's bind, after which the connection has only their rights.
    const groups = await groupsOf(over, this.options, name, entry.dn);
    // Only a bind with its DN shows that this entry is the user's. A one-time password does for just one bind.
    const isProved = password === undefined || (!searcher && isDn(userDn)) || (await over.binds(entry.dn, password));
    return isProved
      ? { name, groups: [...new Set(groups)].sort(), credential: credentialOf(entry), isCentral: true }
      : undefined;
  }

  private async entryOf({ search }: Connection, name: string): Promise<Entry | undefined> {
    const { userDn = '', base, scope, filter } = this.options;
    const attributes = [...ACCOUNT_ATTRIBUTES, this.namePlace?.attribute ?? []].flat();
    const found = await search(isDn(userDn) ? bindNameFor(userDn, name) : base, {
      scope: isDn(userDn) ? 'base' : scope,
      filter: filter && filterFor(filter, name),
      attributes,
    });
    if (found.length > 1) throw new AccessError('authentication', `auth.ldap.filter finds several for ${repr(name)}`);
    return found[0];
  }

  /** One name for each entry, whichever spelling or alias was typed, so that no rule about a name can be got round. */
  private nameOf(entry: Entry): string | undefined {
    const { attribute = '', before = '', after = '' } = this.namePlace ?? {};
    const fitting = valuesOf(entry, attribute).filter(
      (value) =>
        value.toLowerCase().startsWith(before.toLowerCase()) && value.toLowerCase().endsWith(after.toLowerCase()),
    );
    const value = fitting.find((each) => each === firstValueOf(entry.dn)) ?? fitting[0];
    return value?.slice(before.length, value.length - after.length);
  }
}
