import { arg } from '@saltern/arguments';
import { flag, optional, setting, text, texts } from './setting.ts';

const someSeconds = () => arg.seconds.refine((seconds) => seconds > 0, 'must be more than 0');

/** The directory and the identity provider of `external_auth`. */
export const loginSettings = {
  'auth.ldap.server': setting(text, 'localhost', "The directory's host."),
  'auth.ldap.port': optional(() => arg.port, 'Its port: 389, or 636 with `auth.ldap.tls`.'),
  'auth.ldap.uri': setting(
    text,
    '',
    'In place of those two: `ldap://` or `ldaps://` addresses, which are tried in turn.',
  ),
  'auth.ldap.tls': setting(flag, false, 'Connect by `ldaps://`.'),
  'auth.ldap.starttls': setting(flag, false, 'Connect by `ldap://`, and insist on StartTLS.'),
  'auth.ldap.no_verify': setting(flag, false, 'Take any certificate from the directory.'),
  'auth.ldap.ca_file': optional(
    text,
    "The authorities that vouch for the directory, in place of the machine's. The certificate must name the " +
      'host. `ldap.conf` is not read.',
  ),
  'auth.ldap.timeout': setting(
    someSeconds,
    10,
    'How long one server may take over a login. Then the next is tried, and stays in use.',
  ),
  'auth.ldap.basedn': setting(text, '', 'Where users and groups are searched for.'),
  'auth.ldap.scope': setting(
    () => arg.integer.refine((scope) => [0, 1, 2].includes(scope), 'must be 0, 1 or 2'),
    2,
    'How deep users are searched for: 0 is the base alone, 1 its children, 2 all below it.',
  ),
  'auth.ldap.binddn': optional(
    text,
    "The account that searches, or with `{{ username }}` each user's own DN. Such users must be able to read " +
      'their own entry and groups. They cannot be looked up later, so all their tokens hold for at most an ' +
      'hour. A form such as `{{ username }}@example.com` also needs `auth.ldap.filter` or ' +
      '`auth.ldap.activedirectory`.',
  ),
  'auth.ldap.bindpw': optional(
    text,
    'The password of the account that searches. To notice disabled users, that account must be able to read ' +
      'whichever of `userAccountControl`, `accountExpires`, `nsAccountLock`, `krbPrincipalExpiration` and ' +
      '`pwdAccountLockedTime` the directory uses.',
  ),
  'auth.ldap.anonymous': setting(flag, false, "Search without an account. Users' passwords are still checked."),
  'auth.ldap.filter': optional(
    text,
    "Finds a user's entry by `{{ username }}`, also for users who bind as themselves. The first attribute " +
      "that it compares with the name gives the user's one name, whatever they typed, so users must be unable " +
      'to change that attribute. Searches are paged, and referrals are not followed.',
  ),
  'auth.ldap.groupou': {
    ...setting(text, 'Groups', 'The unit below `auth.ldap.basedn` that has the groups. It may be empty.'),
    whenEmpty: '',
  },
  'auth.ldap.groupclass': setting(
    text,
    'posixGroup',
    'The object class of groups. For `groupOfNames`, set `auth.ldap.accountattributename` to `member`, and ' +
      'for `groupOfUniqueNames` to `uniqueMember`.',
  ),
  'auth.ldap.accountattributename': setting(
    text,
    'memberUid',
    "The attribute of a group that lists its members. In Active Directory, that of a user's name.",
  ),
  'auth.ldap.groupattribute': setting(
    text,
    'memberOf',
    "The attribute of a user's entry that lists their groups. To use it, have the search for groups find the " +
      "user's own entry, as with `groupou: people`, `groupclass: person` and `accountattributename: uid`.",
  ),
  'auth.ldap.activedirectory': setting(
    flag,
    false,
    'Find groups as Active Directory keeps them. Also set `accountattributename: sAMAccountName` and ' +
      '`groupclass: group`. It needs no `filter`.',
  ),
  'auth.ldap.persontype': setting(text, 'person', 'The object class of users in Active Directory.'),
  'auth.ldap.freeipa': setting(flag, false, 'Find groups by `auth.ldap.group_basedn` and `auth.ldap.group_filter`.'),
  'auth.ldap.group_basedn': optional(
    text,
    "Where FreeIPA's groups are searched for, such as `cn=groups,cn=compat,dc=example,dc=com`.",
  ),
  'auth.ldap.group_filter': optional(text, "Finds a user's groups in FreeIPA, such as `(memberUid={{ username }})`."),
  'auth.ldap.auth_by_group_membership_only': setting(
    flag,
    false,
    'With `auth.ldap.anonymous`, Salt checks no password. Saltern then lets nobody log in by `ldap`.',
  ),

  'auth.oidc.issuer': optional(
    text,
    "The OpenID Connect provider's address. The master connects to it directly, by HTTPS or on loopback. It " +
      "uses the authorization code flow with PKCE, state and nonce, and checks the ID token's signature.",
  ),
  'auth.oidc.client_id': optional(text, 'What the provider calls Saltern.'),
  'auth.oidc.client_secret': optional(text, "That client's secret. A public client has none."),
  'auth.oidc.redirect_uri': optional(
    text,
    "The API's address in a browser, with a proxy's prefix, followed by `/login/oidc/callback`.",
  ),
  'auth.oidc.scopes': setting(texts, [], 'The scopes to ask for besides `openid`, such as `email` and `groups`.'),
  'auth.oidc.username_claim': setting(text, 'sub', "The claim with a user's name. Users must be unable to choose it."),
  'auth.oidc.groups_claim': setting(
    text,
    'groups',
    "The claim with a user's groups. Dots lead into a mapping, as in `realm_access.roles`. A claim that the " +
      'ID token lacks is looked for in the user info. A user whose groups the provider leaves out for being too ' +
      'many is refused.',
  ),
  'auth.oidc.token_expire': setting(
    someSeconds,
    3600,
    'How long a sign-on holds, with the groups that it began with; at most `token_expire`.',
  ),
  'auth.oidc.ca_file': optional(text, "The authorities that vouch for the provider, in place of the machine's."),
};

export const LOGIN_SETTINGS = Object.keys(loginSettings) as (keyof typeof loginSettings)[];
