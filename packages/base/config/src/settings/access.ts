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
    'For each of `pam`, `ldap`, `oidc`, `file`, `sharedsecret` and `auto`: users, or `groups%`, and what they may run.',
  ),
  permissive_acl: setting(
    flag,
    false,
    "The `'*'` entry of `external_auth` also applies to users who have an entry of their own.",
  ),
  sharedsecret: optional(text, 'The password of every user of `sharedsecret`.'),
  'auth.pam.service': setting(text, 'login', 'The PAM service that checks passwords.'),
  ...loginSettings,
  token_expire: setting(() => arg.seconds, 43_200, 'How long a login holds.'),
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
    'Wrong passwords for one name from one address in `login_failure_window`, after which it must wait.',
  ),
  login_failure_window: setting(() => arg.seconds, 60, 'The time over which wrong passwords are counted.'),
  publisher_acl: setting(
    () => arg.mapping,
    new Map(),
    "Users of the master's machine, and what they may run with no password.",
  ),
  publisher_acl_blacklist: setting(
    () => listsByName('must be a mapping', blacklistKey()),
    new Map(),
    '`users` who may send no job, and `modules`, the functions that nobody may send.',
  ),
  plan_second_person: setting(flag, false, 'Whoever has made a plan may not apply it.'),
  sudo_acl: setting(flag, false, '`publisher_acl` also binds those who run commands through `sudo`.'),
};
