import { join, resolve } from 'node:path';
import { arg, type CommandOptions, type CommandResult, type Context, type ReadContext } from '@saltern/kit';
import { isTruthy, str, UserError } from '@saltern/values';

export const user = arg.text
  .optional()
  .describe("Whose keys, and whom GnuPG runs as. `salt` means the config's `gpgkeys`.");
export const gnupghome = arg.text.optional().describe("GnuPG's folder, in place of the user's `~/.gnupg`.");
export const keyring = arg.text.optional().describe('A file with the only public keys that count.');
export const keyserver = arg.text.default('keys.openpgp.org').describe('The key server.');
export const usePassphrase = arg.flag.default(false).describe("Use the pillar's `gpg_passphrase`.");

export interface Place {
  readonly user?: string;
  readonly gnupghome?: string;
  readonly keyring?: string;
}

export interface GpgResult extends CommandResult {
  /** The output, byte for byte. */
  readonly bytes: Buffer;
  /** What follows a word of GnuPG's status lines, for each such line. */
  said(word: string): string[];
  readonly complaint: string;
}

/** The folder with the keys, and the account that GnuPG runs as where that is not the minion's. */
export function homeOf({ host, settings }: ReadContext, { user, gnupghome }: Place): { home: string; user?: string } {
  if (user === 'salt') return { home: gnupghome ?? join(settings.config_dir, 'gpgkeys') };
  const account = host.accounts.user(user ?? host.process.uid);
  if (user !== undefined && !account) throw new UserError(`User ${user} does not exist`);
  const home = gnupghome ?? join(account?.home ?? host.process.home(), '.gnupg');
  return { home: resolve(home), user: account?.uid === host.process.uid ? undefined : user };
}

function commandOf(context: ReadContext, place: Place, words: readonly string[]) {
  const { home, user } = homeOf(context, place);
  const ring = place.keyring === undefined ? [] : ['--no-default-keyring', '--keyring', resolve(home, place.keyring)];
  const fixed = ['--batch', '--no-tty', '--status-fd', '2', '--display-charset', 'utf-8', '--utf8-strings'];
  return { argv: ['gpg', '--homedir', home, ...fixed, ...ring, ...words], user, home };
}

function resultOf(result: CommandResult): GpgResult {
  if (result.truncated) throw new UserError("GnuPG's output is too long", { hint: "Give an 'output' file." });
  const lines = Buffer.from(result.stderr, 'latin1').toString().split('\n');
  const status = lines.filter((line) => line.startsWith('[GNUPG:] ')).map((line) => `${line.slice(9)} `);
  return {
    ...result,
    bytes: Buffer.from(result.stdout, 'latin1'),
    said: (word) => status.filter((line) => line.startsWith(`${word} `)).map((line) => line.slice(word.length).trim()),
    complaint: lines.filter((line) => line !== '' && !line.startsWith('[GNUPG:] ')).join('\n'),
  };
}

/** For words that change nothing. */
export async function askGpg(context: ReadContext, place: Place, words: readonly string[]): Promise<GpgResult> {
  const { argv, user } = commandOf(context, place, words);
  const result = resultOf(await context.host.commands.query(argv, { user, encoding: 'latin1' }));
  if (result.status !== 0) throw new UserError(`GnuPG failed: ${result.complaint}`);
  return result;
}

/** Makes the folder if it is missing, as its user. */
export async function runGpg(
  context: Context,
  place: Place,
  words: readonly string[],
  { passphrase, ...options }: Pick<CommandOptions, 'stdin' | 'umask'> & { readonly passphrase?: string } = {},
): Promise<GpgResult> {
  const { commands, files } = context.host;
  const unlock = passphrase === undefined ? [] : ['--pinentry-mode', 'loopback', '--passphrase-fd', '3'];
  const { argv, user, home } = commandOf(context, place, [...unlock, ...words]);
  if (!files.status(home)) await commands.run(['mkdir', '-p', '-m', '700', '--', home], { user });
  return resultOf(await commands.run(argv, { ...options, user, privateInput: passphrase, encoding: 'latin1' }));
}

export async function passphraseOf(context: Context, isWanted = true): Promise<string | undefined> {
  if (!isWanted) return undefined;
  const found = (await context.pillar()).get('gpg_passphrase') ?? null;
  if (isTruthy(found)) return str(found);
  throw new UserError('gpg_passphrase not available in pillar.');
}
