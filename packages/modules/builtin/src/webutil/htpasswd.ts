import { resolve } from 'node:path';
import {
  arg,
  type Context,
  complaintOf,
  isFile,
  linesOf,
  pathForProgram,
  type ReadContext,
  textOrNothing,
} from '@saltern/kit';
import { type Loose, UserError } from '@saltern/values';

export const userArgs = {
  pwfile: arg.text.describe('The password file.'),
  user: arg.text
    .refine(
      (name) => /^[^\0\r\n:-][^\0\r\n:]*$/.test(name),
      "must be one line without ':' that does not start with '-'",
    )
    .describe("The user's name."),
  password: arg.strictText
    .refine((text) => !/[\r\n\0]/.test(text), 'must not hold a line break')
    .describe('The password.'),
  opts: arg.text
    .refine((text) => /^-?([mBdsp25]*)([Cr] ?\d+)?$/.test(text), 'must be the letters of a hash, such as B or BC10')
    .default('')
    .describe(
      "htpasswd's letters for the hash: `B` is bcrypt, and `BC10` that with a cost. Other letters are " +
        'refused, since `c` would empty the file.',
    ),
  runas: textOrNothing.describe('The user to run htpasswd as.'),
};

type Entry = Readonly<{ pwfile: string; user: string; runas?: string }>;
type Login = Entry & Readonly<{ password: string; opts?: string }>;

/** With `-i`, the password is read from standard input. */
export function htpasswd({ host }: ReadContext, { pwfile, user, runas }: Entry, letters: string): string[] {
  return ['htpasswd', `-${letters.replace(/[- ]/g, '')}`, pathForProgram(host, runas, resolve(pwfile)), user];
}

export const adding = (context: ReadContext, entry: Entry, opts = ''): string[] =>
  htpasswd(context, entry, `${isFile(context.host.files, entry.pwfile) ? 'i' : 'ci'}${opts}`);

async function report(context: Context, argv: string[], user?: string, stdin?: string) {
  const { pid, status, stdout, stderr } = await context.host.commands.run(argv, { user, stdin });
  if (status !== 0) context.setExitStatus(status);
  return { pid, retcode: status, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
}

export const addUser = (login: Login, context: Context): Promise<Loose> =>
  report(context, adding(context, login, login.opts), login.runas, `${login.password}\n`);

export async function deleteUser(entry: Entry & { all_results?: boolean }, context: Context): Promise<Loose> {
  if (!isFile(context.host.files, entry.pwfile)) return 'Error: The specified htpasswd file does not exist';
  const result = await report(context, htpasswd(context, entry, 'D'), entry.runas);
  return entry.all_results ? result : linesOf(result.stderr);
}

const [WRONG_PASSWORD, NO_SUCH_USER] = [3, 6];

export async function verify(login: Login, context: ReadContext): Promise<boolean> {
  if (!isFile(context.host.files, login.pwfile)) return false;
  const options = { user: login.runas, stdin: `${login.password}\n` };
  const result = await context.host.commands.query(htpasswd(context, login, 'vi'), options);
  if (![0, WRONG_PASSWORD, NO_SUCH_USER].includes(result.status))
    throw new UserError(`htpasswd failed: ${complaintOf(result)}`);
  return result.status === 0;
}
