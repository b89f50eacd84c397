import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { loginSettings } from './logins.ts';
import { flag, listsByName, optional, setting, text, texts } from './setting.ts';

const OVERRIDERS = 'must be True, False, or users for each way to log in';

const blacklistKey = () => z.enum(['users', 'modules'], "takes only 'users' and 'modules'");

/** Who besides the master's own user may do what. */
export const accessSettings = {
  external_auth: setting(
    () => z.map(text(), arg.mapping, 'must map each way to log in to its users'),
    new Map(),
    'For each of `pam`, `ldap`, `oidc`, `file`, `sharedsecret` and `auto`: users, or `groups%`, and what they ' +
      'may run. A user may be a glob or a regular expression for whole names, and gets the rules of every key ' +
      'that fits. A broken rule grants nothing, and is logged at the start. `pam` refuses an account that is ' +
      'locked, has expired or has an empty password. `file` reads `^filename` at each request. Its `^filetype` ' +
      'is `text` (with `^hashtype`, `^field_separator`, `^username_field` and `^password_field`), `htpasswd` or ' +
      '`htdigest` (with `^realm`). The hashes `$apr1$`, `$1$`, `$5$` and `$6$` need `openssl`. An empty ' +
      "password field lets nobody in. Under `ldap`, a user's name fits in any letter case and a group's must be " +
      'exact. Under `oidc`, a name is exact or a glob. `auto` checks nothing, and is for tests.',
  ),
  permissive_acl: setting(
    flag,
    false,
    "The `'*'` entry of `external_auth` also applies to users who have an entry of their own.",
  ),
  sharedsecret: optional(text, 'The password of every user of `sharedsecret`.'),
  'auth.pam.service': setting(text, 'login', 'The PAM service that checks passwords.'),
  ...loginSettings,
  token_expire: setting(
    () => arg.seconds,
    43_200,
    'How long a login holds. The store has only a hash of each token, so it works on every master and through ' +
      "restarts. A user's newest 10,000 hold. A new password ends them if an LDAP directory shows the time of " +
      "the change, and otherwise on the master that made them, if that can read the password's hash.",
  ),
  token_expire_user_override: setting(
    () => z.union([flag(), z.map(text(), texts())], OVERRIDERS),
    false,
    'Who may ask for another `token_expire` when they log in: all, or users for each way to log in.',
  ),
  api_token_max_days: setting(
    () => arg.oneOrMore.refine((days) => days <= 36_500, 'must be at most 100 years'),
    365,
    'The longest that a new API token may hold.',
  ),
  token_file: setting(text, '~/.salt_token', 'Where `salt -T` keeps its token.'),
  login_max_failures: setting(
    () => arg.oneOrMore,
    10,
    'Wrong passwords for one name from one address in `login_failure_window`, after which even the right one ' +
      'is refused until the window ends. One address may have three times as many, and one name ten times. ' +
      'Tokens keep working. Each master counts for itself. An IPv6 /64 is one address, and so are all users of ' +
      "the master's machine. Names that differ only in letter case, accents or spaces count as one, and all " +
      'names of `sharedsecret` share the last limit.',
  ),
  login_failure_window: setting(() => arg.seconds, 60, 'The time over which wrong passwords are counted.'),
  publisher_acl: setting(
    () => arg.mapping,
    new Map(),
    "Users or `groups%` of the master's machine, and what they may run with no password. They use " +
      '`sock_dir/shared.sock`, for which the master adds `go+x` to `sock_dir`; a request there can have 8 MiB. ' +
      'They prove who they are by reading a key, good for a minute, from a file of theirs in ' +
      '`sock_dir/saltern-users`. A master that is not root needs `setfacl` for that. They must be able to read ' +
      "the master's config, so keep passwords out of it.",
  ),
  publisher_acl_blacklist: setting(
    () => listsByName('must be a mapping', blacklistKey()),
    new Map(),
    '`users` who may send no job, and `modules`, the functions that nobody may send, each as globs or regular ' +
      "expressions. A user's name is barred in any letter case. It binds root, peers, orchestrations and " +
      '`salt.execute` too, but not the jobs that a reactor sends itself.',
  ),
  plan_second_person: setting(
    flag,
    false,
    "Whoever has made a plan may not apply it. It checks a team's routine only: the author can still run " +
      '`state.apply` without a plan.',
  ),
  sudo_acl: setting(
    flag,
    false,
    '`publisher_acl` also binds those who run commands through `sudo`. That stops mistakes, but not a user ' +
      'who can get a root shell.',
  ),
};
