import { arg, defineResource } from '@saltern/kit';
import { change, nothingToRemove } from '../database-servers.ts';
import {
  type Grant,
  grantArgs,
  grantStep,
  noSuchUser,
  readHolding,
  reversal,
  revokeStep,
  sslOptionArg,
} from '../mysql/granting.ts';
import { connectionArgs } from '../mysql/login.ts';
import { applySql, look } from '../mysql/session.ts';

const shown = ({ grant, database, user, host }: Grant, word = 'to') =>
  `Grant ${grant} on ${database} ${word} ${user}@${host}`;
const EXAMPLE = '\n    - grant: select,insert\n    - database: wiki.*\n    - user: wiki';

export const states = defineResource({
  noun: 'Grant',
  docs: {
    present:
      'Ensures that an account has these privileges on a database or table.\n\n' +
      '`grant_option` and `ssl_option` are compared too. A grant to a user who does not exist fails, and ' +
      'never creates one.',
    absent:
      'Ensures that an account has none of these privileges on a database or table.\n\n' +
      'Whichever of them the account holds are revoked.',
  },
  examples: [
    `wiki may write:\n  mysql_grants.present:${EXAMPLE}`,
    `wiki may not write:\n  mysql_grants.absent:${EXAMPLE}`,
  ],
  identity: { name: arg.text.describe('Any name, for comments and changes.'), ...grantArgs, ...connectionArgs },
  attributes: { ssl_option: sslOptionArg },
  options: { revoke_first: arg.flag.default(false).describe('Revoke its other privileges on that database or table.') },
  order: { present: 'name grant database user host grant_option escape revoke_first ssl_option' },
  from: (args, context) => look(context, args, (session) => readHolding(session, args)),
  // It is there if any of it is. The privilege USAGE is there with the account.
  read: (grant, { found }) =>
    found && (revokeStep(grant, found) || !grantStep({ ...grant, ssl_option: false, revoke_first: false }, found))
      ? found
      : undefined,
  matches: (grant, holding) => grantStep(grant, holding) === undefined,
  create: (grant, { found }) => [found && grantStep(grant, found)],
  remove: (grant, holding) => [revokeStep(grant, holding)],
  apply: applySql,
  reversal,
  wording: {
    kept: (grant) => `${shown(grant)} is already present`,
    created: (grant, { found, unmet }) =>
      change(
        `MySQL grant ${grant.name} is set to be created`,
        `${shown(grant)} has been added`,
        { [grant.name]: 'Present' },
        {
          unmet: found ? undefined : (unmet ?? noSuchUser(grant)),
        },
      ),
    removed: (grant) =>
      change(`MySQL grant ${grant.name} is set to be revoked`, `${shown(grant, 'for')} has been revoked`, {
        [grant.name]: 'Absent',
      }),
    missing: (grant, seen) => nothingToRemove(`${shown(grant)} is not present, so it cannot be revoked`, seen),
  },
});
