import type { Host, ReadOnlyHost } from '@saltern/kit';
import { bytesOf, complaintOf, parseTextFile, type Rewrite, type TextFile } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { ownIds } from '../file/ownership.ts';

/** Only root may pass `-u`, in some versions even for oneself. */
const crontabOf = ({ accounts }: ReadOnlyHost, user: string): string[] =>
  accounts.user(user)?.uid === ownIds().uid && accounts.user(ownIds().uid)?.name === user
    ? ['crontab']
    : ['crontab', '-u', user];

/** Why a user's crontab cannot be read yet. An earlier state may bring the program or the user. */
export function obstacle(host: ReadOnlyHost, user: string): string | undefined {
  if (host.commands.which('crontab') === undefined) return "The program 'crontab' is not installed";
  return host.accounts.user(user) ? undefined : `User '${user}' is not available`;
}

export const emptyCrontab = (user: string): TextFile => parseTextFile(`The crontab of ${user}`, undefined);

export async function readCrontab(host: ReadOnlyHost, user: string): Promise<TextFile> {
  const result = await host.commands.query([...crontabOf(host, user), '-l'], { encoding: 'latin1' });
  if (result.status === 0 && !result.truncated) {
    return parseTextFile(emptyCrontab(user).path, Buffer.from(result.stdout, 'latin1'));
  }
  // Any other failure must not pass for an empty table, which would then be written over the real one.
  if (/no crontab for|can't open .*No such file/.test(result.stderr)) return emptyCrontab(user);
  throw new UserError(`Cannot read the crontab of ${user}: ${complaintOf(result)}`);
}

/** Gives what `crontab` said if it refused the table, which then stays as it was. */
export async function writeCrontab(host: Host, user: string, rewrite: Rewrite): Promise<string | undefined> {
  const result = await host.commands.run([...crontabOf(host, user), '-'], { stdin: bytesOf(rewrite) });
  return result.status === 0 ? undefined : complaintOf(result);
}
