import { arg, defineFunction } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { hostArg, readUserRow, userArg } from './accounts.ts';
import { defineServerFunction } from './define.ts';
import {
  grantArgs,
  grantStep,
  hasPrivileges,
  noSuchUser,
  readHolding,
  revokeStep,
  showGrants,
  sslOptionArg,
} from './granting.ts';
import { execute, id } from './session.ts';

export const functions = {
  user_grants: defineServerFunction({
    doc: 'The GRANT statements of an account, without its password. False if there is none.',
    examples: ["salt '*' mysql.user_grants wiki"],
    args: { user: userArg, host: hostArg },
    run: async (session, args) => !!(await readUserRow(session, args)) && showGrants(session, args),
  }),
  grant_exists: defineServerFunction({
    doc: 'Whether an account has all these privileges, granted on just this database or table.',
    examples: ["salt db1 mysql.grant_exists select 'wiki.*' wiki"],
    args: grantArgs,
    async run(session, grant) {
      const holding = await readHolding(session, grant);
      return holding !== undefined && hasPrivileges(grant, holding);
    },
  }),
  grant_add: defineServerFunction({
    doc: 'Grants privileges.',
    examples: ["salt '*' mysql.grant_add select,insert 'wiki.*' wiki"],
    args: { ...grantArgs, ssl_option: sslOptionArg },
    async run(session, grant) {
      const holding = await readHolding(session, grant);
      if (holding === undefined) throw new UserError(noSuchUser(grant));
      const step = grantStep(grant, holding);
      return step === undefined || execute(session, step);
    },
  }),
  grant_revoke: defineServerFunction({
    doc: 'Revokes privileges. False if the account has none of them.',
    examples: ["salt db1 mysql.grant_revoke insert 'wiki.*' wiki"],
    args: grantArgs,
    async run(session, grant) {
      const holding = await readHolding(session, grant);
      const step = holding && revokeStep(grant, holding);
      return step !== undefined && execute(session, step);
    },
  }),
  quote_identifier: defineFunction({
    doc: 'A name in backticks.',
    args: z.object({
      identifier: arg.text.describe('The name.'),
      for_grants: arg.flag.default(false).describe('Escape underscores, as a grant on a whole database needs.'),
    }),
    run: ({ identifier, for_grants }) => id(for_grants ? identifier.replaceAll('_', '\\_') : identifier),
  }),
};
