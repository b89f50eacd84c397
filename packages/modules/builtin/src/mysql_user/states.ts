import { defineResource, type ReadContext } from '@saltern/kit';
import { change, nothingToRemove, reading } from '../database-servers.ts';
import {
  type Credentials,
  credentialArgs,
  dropAccount,
  hasCredentials,
  hostArg,
  isPasswordless,
  readAccount,
  readDialect,
  saveAccount,
  userArg,
} from '../mysql/accounts.ts';
import { type ConnectionArgs, connectionArgs, loginOf } from '../mysql/login.ts';
import { applySql, Denied, withServer } from '../mysql/session.ts';

type Named = { readonly name: string; readonly host: string };

const { password_column, ...attributes } = credentialArgs;
const shown = ({ name, host }: Named): string => `${name}@${host}`;

async function inspect(context: ReadContext, args: Named & Credentials & ConnectionArgs) {
  const ask = (connection: ConnectionArgs) =>
    withServer(context, connection, async (session) => ({
      connection,
      dialect: await readDialect(session),
      account: await readAccount(session, { user: args.name, host: args.host }),
    }));
  // A state that sets the password of the user who logs in has made the old one useless for its next run.
  return ask(args).catch(async (error: unknown) => {
    if (!(error instanceof Denied && args.password && (await loginOf(context, args)).user === args.name)) throw error;
    return ask({ ...args, connection_pass: args.password });
  });
}

function manner(wanted: Credentials): string {
  const isOpen = wanted.allow_passwordless && isPasswordless(wanted);
  return `${isOpen ? ' with passwordless login' : ''}${wanted.unix_socket ? ' using unix_socket' : ''}`;
}

export const states = defineResource({
  noun: 'User',
  docs: {
    present:
      'Ensures that a MariaDB or MySQL account exists, and logs in as given.\n\n' +
      'Passwords of `mysql_native_password`, `caching_sha2_password` and `sha256_password` are compared. ' +
      'Those of other plugins, such as `ed25519`, are set on every run. Give `password_hash` to avoid that.\n\n' +
      'On MariaDB, a new password for root leaves its login by the socket in place. `mysql_database.present` ' +
      'tells how the server is reached.',
  },
  examples: [
    "wiki:\n  mysql_user.present:\n    - host: '10.0.%'\n    - password: correct-horse",
    'wiki:\n  mysql_user.absent: []',
  ],
  identity: { name: userArg, host: hostArg, ...connectionArgs },
  attributes,
  options: { password_column },
  order: { present: 'name host password password_hash allow_passwordless unix_socket password_column auth_plugin' },
  confidential: ['password', 'password_hash'],
  from: (args, context) => reading(() => inspect(context, args)),
  read: (_, { found }) => found?.account,
  matches: (wanted, account) =>
    (!isPasswordless(wanted) || wanted.allow_passwordless || wanted.unix_socket) && hasCredentials(wanted, account),
  create: (wanted, { found }) => [
    found && saveAccount({ ...wanted, ...found.connection, user: wanted.name }, found.dialect, found.account),
  ],
  remove: (unwanted) => [dropAccount({ ...unwanted, user: unwanted.name })],
  beyondUndo: (_, __, isRemoval) => (isRemoval ? "the account's grants are gone" : undefined),
  apply: applySql,
  wording: {
    kept(wanted) {
      const start = `User ${shown(wanted)} is already present`;
      if (isPasswordless(wanted)) return start + (wanted.allow_passwordless ? ' with passwordless login' : '');
      return `${start} with the desired password${wanted.password ? '' : ' hash'}`;
    },
    created: (wanted, seen) =>
      change(
        `User ${shown(wanted)} is set to be added${manner(wanted)}`,
        `The user ${shown(wanted)} has been added${manner(wanted)}`,
        { [wanted.name]: 'Present' },
        seen,
      ),
    updated(wanted) {
      const [subject, verb] = [`Password for user ${shown(wanted)}`, isPasswordless(wanted) ? 'cleared' : 'changed'];
      return change(`${subject} is set to be ${verb}`, `${subject} has been ${verb}`, { [wanted.name]: 'Updated' });
    },
    removed: (unwanted) =>
      change(`User ${shown(unwanted)} is set to be removed`, `User ${shown(unwanted)} has been removed`, {
        [unwanted.name]: 'Absent',
      }),
    missing: (unwanted, seen) =>
      nothingToRemove(`User ${shown(unwanted)} is not present, so it cannot be removed`, seen),
  },
});
