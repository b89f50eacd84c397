import { arg } from '@saltern/arguments';
import type { ApiToken, NewApiToken } from '@saltern/overview';
import type { TokenRow } from '@saltern/store';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { ownerOf } from '../access/api-tokens.ts';
import type { Requester, TokenActions } from '../access/requester.ts';
import { idOf } from '../access/tokens.ts';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding();

const owner = arg.text
  .refine((text) => /^\w+\/\P{Cc}+$/u.test(text), 'must be a way to log in and a name, such as pam/kim')
  .optional();

function holderOf(text: string): { eauth: string; username: string } {
  const [eauth = '', ...name] = text.split('/');
  return { eauth, username: name.join('/') };
}

const timeOf = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, '');

const shown = (row: TokenRow): ApiToken => ({
  id: idOf(row),
  name: row.name ?? null,
  owner: ownerOf(row),
  created: timeOf(row.start_ms),
  last_used: row.used_ms ? timeOf(row.used_ms) : null,
  expires: timeOf(row.expire_ms),
});

function tokensOf({ apiTokens }: Requester): TokenActions {
  if (!apiTokens) throw new UserError('Tokens are managed only by a user, with salt-run or through the API');
  return apiTokens();
}

export const tokenRunners: Runners = {
  'tokens.create': defineRunner({
    doc: `Makes a named API token, which has whatever rights its owner has when it is used. The secret is shown this once.

Whoever can log in may make up to 100, with their password. A token that is made with a login's token ends no later than
that login, and an API token can make none.

A new password ends it, as it ends a login. When its owner leaves the password file or \`/etc/passwd\`, the master that
made it deletes it within a minute. A new account of the same name does not inherit it. Locking the account, or taking it
out of \`external_auth\`, stops the token only while that lasts: revoke it to end it for good.`,
    examples: ['salt-run -a pam tokens.create deploys days=30', 'salt-run tokens.create deploys owner=file/ci'],
    checksRights: true,
    isQuiet: true,
    args: z.object({
      name: arg.text
        .refine((name) => /^\P{C}{1,100}$/u.test(name), 'must be a line of 1 to 100 characters')
        .describe('What it is for.'),
      days: arg.number
        .refine((days) => days > 0, 'must be more than 0')
        .optional()
        .describe('How long it holds: 90 days, or as long as it may if that is less.'),
      owner: owner.describe("`WAY/NAME`. Only the master's own user may name another than themselves."),
    }),
    async run({ name, days, owner }, { requester }): Promise<NewApiToken> {
      const { row, token } = await tokensOf(requester).create(name, days, owner ? holderOf(owner) : undefined);
      return { ...shown(row), token };
    },
  }),

  'tokens.list': defineRunner({
    doc: "The caller's API tokens, without their secrets. With the right to this runner, everybody's. The last use is noted once a minute.",
    checksRights: true,
    isQuiet: true,
    worksIdle: true,
    args: z.object({}),
    run: async (_args, { requester }) => (await tokensOf(requester).list()).map(shown),
  }),

  'tokens.revoke': defineRunner({
    doc: "Ends one of the caller's API tokens at once, and gives what it ended. With the right to this runner, anybody's.\n\nIts streams and waiting requests end on every master. Jobs that it has started go on.",
    examples: ['salt-run tokens.revoke t3f9a0c41d27e', 'salt-run tokens.revoke owner=oidc/kim@example.com'],
    checksRights: true,
    worksIdle: true,
    args: z.object({
      // A token's secret in this place would be recorded and announced, and would still hold.
      id: arg.text
        .refine((id) => /^t[\da-f]{12}$/.test(id), "must be a token's id from tokens.list, and not its secret")
        .optional()
        .describe('From `tokens.list`.'),
      owner: owner.describe('`WAY/NAME`: end all the tokens and logins of this user.'),
    }),
    async run({ id, owner }, { requester }) {
      const tokens = tokensOf(requester);
      if (id !== undefined && owner === undefined) return (await tokens.revoke(id)).map(shown);
      if (id === undefined && owner !== undefined) return (await tokens.revokeAllOf(holderOf(owner))).map(shown);
      throw new UserError("Give either a token's id or owner=WAY/NAME");
    },
  }),
};
