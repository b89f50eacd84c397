import {
  bytesOf,
  complaintOf,
  defineFact,
  itemsReversal,
  joinLines,
  parseTextFile,
  perform,
  type ReadContext,
  type ReadOnlyHost,
  type Step,
  step,
  type TextFile,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import { missingProgram } from '../missing-program.ts';
import { findUser } from '../user/name-service.ts';
import { type CronTable, parseTable, type TableEdit, tableLines } from './table.ts';

/** Only root may pass `-u`, in some versions even for oneself. */
const crontabOf = ({ accounts, process }: ReadOnlyHost, user: string): string[] =>
  accounts.user(user)?.uid === process.uid && accounts.user(process.uid)?.name === user
    ? ['crontab']
    : ['crontab', '-u', user];

/** Why a user's crontab cannot be read yet. An earlier state may bring the program or the user. */
function obstacle(host: ReadOnlyHost, user: string): string | undefined {
  return missingProgram(host, 'crontab') ?? (host.accounts.user(user) ? undefined : `User '${user}' is not available`);
}

const emptyCrontab = (user: string): TextFile => parseTextFile(`The crontab of ${user}`, undefined);

/** In a preview, the tables that earlier states would have installed. */
function pretendedTables({ assumed }: ReadOnlyHost): Map<string, Buffer> | undefined {
  if (assumed && !assumed.has(pretendedTables)) assumed.set(pretendedTables, new Map());
  return assumed?.get(pretendedTables) as Map<string, Buffer> | undefined;
}

async function readCrontab(host: ReadOnlyHost, user: string): Promise<TextFile> {
  const pretended = pretendedTables(host)?.get(user);
  if (pretended) return parseTextFile(emptyCrontab(user).path, pretended);
  const result = await host.commands.query([...crontabOf(host, user), '-l'], { encoding: 'latin1' });
  if (result.status === 0 && !result.truncated) {
    return parseTextFile(emptyCrontab(user).path, Buffer.from(result.stdout, 'latin1'));
  }
  // Any other failure must not pass for an empty table, which would then be written over the real one.
  if (/no crontab for|can't open .*No such file/.test(result.stderr)) return emptyCrontab(user);
  if (host.accounts.arePretended?.() && /user .* unknown/.test(result.stderr)) return emptyCrontab(user);
  throw new UserError(`Cannot read the crontab of ${user}: ${complaintOf(result)}`);
}

export interface Crontab {
  readonly user: string;
  readonly argv: readonly string[];
  readonly file: TextFile;
  readonly table: CronTable;
  readonly unmet?: string;
}

const crontabIn = (host: ReadOnlyHost, user: string, file: TextFile): Crontab => ({
  user,
  argv: crontabOf(host, user),
  file,
  table: parseTable(file.lines),
});

export const crontab = defineFact({
  read: async ({ host }, user: string) => crontabIn(host, user, await readCrontab(host, user)),
});

/** For a state, which takes a crontab that cannot be read yet for an empty one. */
export async function inspectCrontab({ user }: { readonly user: string }, context: ReadContext): Promise<Crontab> {
  await findUser(context.host, user);
  const unmet = obstacle(context.host, user);
  return unmet ? { ...crontabIn(context.host, user, emptyCrontab(user)), unmet } : crontab(context, user);
}

/** `crontab` checks the table, and keeps the old one if it refuses it. */
export const install = ({ user, argv, file }: Crontab, body: string, failure?: string): Step => ({
  ...step.run([...argv, '-'], { stdin: bytesOf({ file, body }), failure }),
  pretend: (host) => void pretendedTables(host)?.set(user, Buffer.from(bytesOf({ file, body }))),
});

/** Puts back the whole table, so that each line gets its old place. */
export const reversal = itemsReversal<{ user: string }>({
  async read(args, context) {
    const { bytes } = (await inspectCrontab(args, context)).file;
    return bytes ? { [`the crontab of ${args.user}`]: bytes.toString('latin1') } : {};
  },
  put([due], { user }, context) {
    const [argv, was] = [crontabOf(context.host, user), due?.was];
    const back =
      was === undefined ? step.run([...argv, '-r']) : step.run([...argv, '-'], { stdin: Buffer.from(was, 'latin1') });
    return perform(context, [back]);
  },
});

export const editSteps = (tab: Crontab, { table, outcome }: TableEdit, failure?: string): Step[] =>
  outcome === 'present' || outcome === 'absent' ? [] : [install(tab, joinLines(tab.file, tableLines(table)), failure)];
