import { join } from 'node:path';
import { arg, defineFunction, isFile, type ReadContext, type Step, secret, step } from '@saltern/kit';
import * as z from 'zod';
import { optionalText } from '../database-servers.ts';
import { done } from './define.ts';
import { findProgram, timeoutMsOf } from './psql.ts';

const name = arg.text.describe('The data folder.');

export const initdbArgs = z.object({
  name,
  auth: arg.text.default('password').describe('The method of authentication in pg_hba.conf.'),
  user: optionalText("The superuser's name. Else that of the system user."),
  password: arg.strictText.optional().describe("The superuser's password."),
  encoding: arg.text.default('UTF8').describe('The default encoding.'),
  locale: optionalText('The default locale.'),
  waldir: optionalText('A folder for the write-ahead log.'),
  checksums: arg.flag.default(false).describe('Keep checksums of data pages.'),
  runas: arg.text.default('postgres').describe('The system user who owns the folder.'),
});

export const isDataFolder = ({ host }: ReadContext, folder: string): boolean =>
  ['PG_VERSION', 'postgresql.conf'].every((file) => isFile(host.files, join(folder, file)));

export async function initialize(context: ReadContext, args: z.output<typeof initdbArgs>): Promise<Step> {
  const { name, auth, user, password, encoding, locale, waldir, checksums, runas } = args;
  const options = Object.entries({ pgdata: name, username: user ?? runas, auth, encoding, locale });
  const argv = [
    (await findProgram(context, 'initdb')) ?? 'initdb',
    ...options.flatMap(([option, value]) => (value ? `--${option}=${value}` : [])),
    ...(waldir ? ['-X', waldir] : []),
    ...(checksums ? ['--data-checksums'] : []),
    ...(password ? [{ prefix: '--pwfile=', contents: secret(password) }] : []),
  ];
  const failure = `Postgres data directory ${name} initialization failed`;
  return step.run(argv, { user: runas, timeoutMs: await timeoutMsOf(context), failure });
}

export const functions = {
  datadir_exists: defineFunction({
    doc: 'Whether a folder has been initialized, and holds its own postgresql.conf.',
    args: z.object({ name }),
    run: (args, context) => isDataFolder(context, args.name),
  }),
  datadir_init: defineFunction({
    doc: 'Runs initdb. False if the folder has been initialized.',
    args: initdbArgs,
    run: async (args, context) => !isDataFolder(context, args.name) && done(context, [await initialize(context, args)]),
  }),
};
