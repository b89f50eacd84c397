import { kind, refuse } from './kinds.ts';
import { optional, setting } from './setting.ts';

const usersByLogin = kind.mapOf(kind.text, kind.texts, 'must be True, False, or users for each way to log in');

const blacklistKey = kind.of<'users' | 'modules'>('text', (given) =>
  given === 'users' || given === 'modules' ? given : refuse("takes only 'users' and 'modules'"),
);

/** Who besides the master's own user may do what. */
export const accessSettings = {
  external_auth: setting(
    kind.mapOf(kind.text, kind.mapping, 'must map each way to log in to its users'),
    new Map(),
    'For each of `pam`, `file`, `sharedsecret` and `auto`: users, or `groups%`, and what they may run.',
  ),
  permissive_acl: setting(
    kind.flag,
    false,
    "The `'*'` entry of `external_auth` also applies to users who have an entry of their own.",
  ),
  sharedsecret: optional(kind.text, 'The password of every user of `sharedsecret`.'),
  'auth.pam.service': setting(kind.text, 'login', 'The PAM service that checks passwords.'),
  token_expire: setting(kind.seconds, 43_200, 'How long a login holds.'),
  token_expire_user_override: setting(
    kind.of('boolean or mapping', (given) => (typeof given === 'boolean' ? given : usersByLogin.read(given))),
    false,
    'Who may ask for another `token_expire` when they log in: all, or users for each way to log in.',
  ),
  token_file: setting(kind.text, '~/.salt_token', 'Where `salt -T` keeps its token.'),
  login_max_failures: setting(
    kind.oneOrMore,
    10,
    'Wrong passwords for one name from one address in `login_failure_window`, after which it must wait.',
  ),
  login_failure_window: setting(kind.seconds, 60, 'The time over which wrong passwords are counted.'),
  publisher_acl: setting(
    kind.mapping,
    new Map(),
    "Users of the master's machine, and what they may run with no password.",
  ),
  publisher_acl_blacklist: setting(
    kind.mapOf(blacklistKey, kind.textsOrNone, 'must be a mapping'),
    new Map(),
    '`users` who may send no job, and `modules`, the functions that nobody may send.',
  ),
  sudo_acl: setting(kind.flag, false, '`publisher_acl` also binds those who run commands through `sudo`.'),
};
