import { isMapping } from '@saltern/data';
import * as z from 'zod';
import { kind } from './kinds.ts';

const noEntries = (): Map<never, never> => new Map<never, never>();

/** Who besides the master's own user may do what. */
export const accessSettings = {
  external_auth: z
    .map(kind.text, kind.mapping, 'must map each way to log in to its users')
    .default(noEntries)
    .describe('For each of `pam`, `file`, `sharedsecret` and `auto`: users, or `groups%`, and what they may run.'),
  permissive_acl: kind.flag
    .default(false)
    .describe("The `'*'` entry of `external_auth` also applies to users who have an entry of their own."),
  sharedsecret: kind.text.optional().describe('The password of every user of `sharedsecret`.'),
  'auth.pam.service': kind.text.default('login').describe('The PAM service that checks passwords.'),
  token_expire: kind.seconds.default(43_200).describe('How long a login holds.'),
  token_expire_user_override: z
    .union(
      [kind.flag, z.map(kind.text, kind.listOf(kind.text))],
      'must be True, False, or users for each way to log in',
    )
    .default(false)
    .describe('Who may ask for another `token_expire` when they log in: all, or users for each way to log in.'),
  token_file: kind.text.default('~/.salt_token').describe('Where `salt -T` keeps its token.'),
  login_max_failures: kind.count
    .min(1, 'must be at least 1')
    .default(10)
    .describe('Wrong passwords for one name from one address in `login_failure_window`, after which it must wait.'),
  login_failure_window: kind.seconds.default(60).describe('The time over which wrong passwords are counted.'),
  publisher_acl: kind.mapping
    .default(noEntries)
    .describe("Users of the master's machine, and what they may run with no password."),
  publisher_acl_blacklist: z
    .custom<Map<unknown, unknown>>(isMapping, 'must be a mapping')
    .pipe(
      z.map(
        z.enum(['users', 'modules'], "takes only 'users' and 'modules'"),
        z.preprocess((input) => input ?? [], kind.listOf(kind.text)),
      ),
    )
    .default(noEntries)
    .describe('`users` who may send no job, and `modules`, the functions that nobody may send.'),
  sudo_acl: kind.flag.default(false).describe('`publisher_acl` also binds those who run commands through `sudo`.'),
};
