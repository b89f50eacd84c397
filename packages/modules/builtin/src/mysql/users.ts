import { arg, defineFunction } from '@saltern/kit';
import * as z from 'zod';
import {
  credentialArgs,
  dropAccount,
  hasCredentials,
  hostArg,
  isPasswordless,
  readAccount,
  readDialect,
  readUserRow,
  saveAccount,
  userArg,
} from './accounts.ts';
import { defineServerFunction } from './define.ts';
import { connectionArgs } from './login.ts';
import { Denied, execute, withServer } from './session.ts';

const account = { user: userArg, host: hostArg };
const { password, password_hash, unix_socket, password_column } = credentialArgs;

export const functions = {
  user_list: defineServerFunction({
    doc: 'The `User` and `Host` of each account.',
    examples: ["salt '*' mysql.user_list"],
    run: (session) => session.rows('SELECT User, Host FROM mysql.user'),
  }),
  user_info: defineServerFunction({
    doc: "An account's row in mysql.user, or None.",
    args: account,
    run: async (session, args) => (await readUserRow(session, args)) ?? null,
  }),
  user_exists: defineServerFunction({
    doc: 'Whether an account exists and, if one is given, has this password or hash.',
    examples: ["salt '*' mysql.user_exists wiki localhost"],
    args: {
      ...{ ...account, password, password_hash },
      passwordless: arg.flag
        .default(false)
        .describe('It must need no password or, with `unix_socket`, log in by the socket.'),
      ...{ unix_socket, password_column },
    },
    async run(session, args) {
      const found = await readAccount(session, args);
      if (found === undefined) return false;
      if (args.passwordless) return args.unix_socket ? found.unix_socket : found.allow_passwordless;
      return isPasswordless(args) || hasCredentials({ ...args, unix_socket: false }, found);
    },
  }),
  user_create: defineServerFunction({
    doc: 'Creates an account. False if it exists.',
    examples: ['salt db1 mysql.user_create wiki localhost password=correct-horse'],
    args: { ...account, ...credentialArgs },
    run: async (session, args) =>
      !(await readAccount(session, args)) && execute(session, saveAccount(args, await readDialect(session))),
  }),
  user_chpass: defineServerFunction({
    doc: 'Changes how an account logs in. False if there is none.',
    examples: ['salt db1 mysql.user_chpass wiki localhost password=correct-horse'],
    args: { ...account, ...credentialArgs },
    async run(session, args) {
      const found = await readAccount(session, args);
      return found !== undefined && execute(session, saveAccount(args, await readDialect(session), found));
    },
  }),
  user_remove: defineServerFunction({
    doc: 'Removes an account. False if there is none.',
    examples: ['salt db1 mysql.user_remove wiki localhost'],
    args: account,
    run: async (session, args) => !!(await readAccount(session, args)) && execute(session, dropAccount(args)),
  }),
  verify_login: defineFunction({
    doc: 'Whether the server lets this user in with this password.',
    examples: ['salt db1 mysql.verify_login wiki correct-horse'],
    args: z.object({ user: userArg, password, ...connectionArgs }),
    run: (args, context) =>
      withServer(
        context,
        { ...args, connection_user: args.user, connection_pass: args.password, sendsNoPassword: !args.password },
        async () => true,
      ).catch((error: unknown) => {
        if (error instanceof Denied) return false;
        throw error;
      }),
  }),
};
