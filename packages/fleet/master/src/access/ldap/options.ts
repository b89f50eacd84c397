import type { MasterSettings } from '@saltern/config';
import { repr, UserError } from '@saltern/values';
import { plainFilter } from './filter-text.ts';

/** Stands for `{{ username }}` in the templates of `LdapOptions`. No setting and no name can have it. */
export const USERNAME = '\0';

export interface LdapOptions {
  /** Tried in turn. */
  readonly urls: readonly URL[];
  readonly startsTls: boolean;
  readonly verifies: boolean;
  readonly caFile?: string;
  readonly timeoutMs: number;
  /** Who looks users up; with an empty DN, anybody may. Without it, each user does so for themselves. */
  readonly searcher?: { readonly dn: string; readonly password: string };
  /** The name to bind with, where it is not searched for. */
  readonly userDn?: string;
  readonly base: string;
  readonly scope: 'base' | 'one' | 'sub';
  readonly filter?: string;
  readonly groups: {
    readonly kind: 'openldap' | 'activedirectory' | 'freeipa';
    readonly base: string;
    /** FreeIPA's alone. */
    readonly filter?: string;
    readonly objectClass: string;
    readonly memberAttribute: string;
    readonly memberOfAttribute: string;
  };
}

/** As opposed to Active Directory's `NAME@DOMAIN` and `DOMAIN\NAME`. */
export const isDn = (template: string): boolean => template.includes('=');

function templateOf(settings: MasterSettings, key: 'binddn' | 'filter' | 'group_filter'): string | undefined {
  const template = settings[`auth.ldap.${key}`]?.trim().replace(/\{\{\s*username\s*(\|\s*lower\s*)?\}\}/g, USERNAME);
  if (template && /\{[{%#]/.test(template)) throw new UserError(`auth.ldap.${key} takes no Jinja but {{ username }}`);
  if (!template) return undefined;
  return key === 'binddn' ? template : plainFilter(template, `auth.ldap.${key}`);
}

function urlsOf(settings: MasterSettings): URL[] {
  const { 'auth.ldap.server': server, 'auth.ldap.tls': isTls, 'auth.ldap.starttls': startsTls } = settings;
  const port = settings['auth.ldap.port'] ?? (isTls ? 636 : 389);
  const written = settings['auth.ldap.uri'].trim() || `ldap${isTls ? 's' : ''}://${server}:${port}`;
  return written.split(/[\s,]+/).map((text) => {
    if (!/^ldaps?:\/\/[^/@]+\/?$/i.test(text) || !URL.canParse(text))
      throw new UserError(`${repr(text)} is not ldap://HOST:PORT or ldaps://HOST:PORT`);
    const url = new URL(text);
    if (isTls && url.protocol === 'ldap:') throw new UserError('auth.ldap.tls needs ldaps:// in auth.ldap.uri');
    if (startsTls && url.protocol === 'ldaps:')
      throw new UserError('auth.ldap.starttls goes with neither auth.ldap.tls nor ldaps://');
    return url;
  });
}

function groupsOf(settings: MasterSettings): LdapOptions['groups'] {
  const { 'auth.ldap.basedn': base, 'auth.ldap.groupou': unit, 'auth.ldap.group_basedn': ipaBase } = settings;
  const common = {
    objectClass: settings['auth.ldap.groupclass'],
    memberAttribute: settings['auth.ldap.accountattributename'],
    memberOfAttribute: settings['auth.ldap.groupattribute'],
  };
  if (settings['auth.ldap.activedirectory']) return { ...common, kind: 'activedirectory', base };
  if (!settings['auth.ldap.freeipa'])
    return { ...common, kind: 'openldap', base: [unit && `ou=${unit}`, base].filter(Boolean).join() };
  const filter = templateOf(settings, 'group_filter');
  if (!ipaBase || !filter)
    throw new UserError('auth.ldap.freeipa needs auth.ldap.group_basedn and auth.ldap.group_filter');
  return { ...common, kind: 'freeipa', base: ipaBase, filter };
}

/** Throws a `UserError` for settings that contradict each other, or that would let in one user as another. */
export function ldapOptionsOf(settings: MasterSettings): LdapOptions {
  const { 'auth.ldap.bindpw': password, 'auth.ldap.anonymous': isAnonymous } = settings;
  if (isAnonymous && settings['auth.ldap.auth_by_group_membership_only'])
    throw new UserError('auth.ldap.auth_by_group_membership_only would check no password, and is refused');
  const groups = groupsOf(settings);
  const binddn = templateOf(settings, 'binddn');
  const userDn = binddn?.includes(USERNAME) ? binddn : undefined;
  if (password && (userDn || !binddn))
    throw new UserError('auth.ldap.bindpw needs an auth.ldap.binddn without {{ username }}');
  if (!password && !userDn && (binddn || !isAnonymous))
    throw new UserError('auth.ldap.binddn needs either {{ username }} in it or auth.ldap.bindpw');

  let filter = templateOf(settings, 'filter');
  if (groups.kind === 'activedirectory') {
    const account = filter ?? `${groups.memberAttribute}=${USERNAME}`;
    filter = `(&${account.startsWith('(') ? account : `(${account})`}(objectClass=${settings['auth.ldap.persontype']}))`;
  }
  if (filter ? !filter.includes(USERNAME) : !(userDn && isDn(userDn)))
    throw new UserError('auth.ldap.filter must find a user by {{ username }}', { hint: 'Such as: uid={{ username }}' });

  return {
    urls: urlsOf(settings),
    startsTls: settings['auth.ldap.starttls'],
    verifies: !settings['auth.ldap.no_verify'],
    caFile: settings['auth.ldap.ca_file'],
    timeoutMs: Math.ceil(settings['auth.ldap.timeout'] * 1000),
    searcher: password || isAnonymous ? { dn: (password && binddn) || '', password: password ?? '' } : undefined,
    userDn,
    base: settings['auth.ldap.basedn'],
    scope: (['base', 'one', 'sub'] as const)[settings['auth.ldap.scope']] ?? 'base',
    filter,
    groups,
  };
}
