import type { Applied, Context } from '@saltern/kit';
import { complaintOf } from '@saltern/kit';

/** A run of one of shadow-utils' tools. Passwords and hashes go in `stdin`, where no other user can see them. */
export interface AccountCommand {
  readonly argv: readonly string[];
  readonly stdin?: string;
}

export const option = (name: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : [name, String(value)];

export const toggle = (name: string, isOn: boolean | undefined): string[] => (isOn ? [name] : []);

/** Runs the commands until one fails, and gives what that one said. */
export async function firstComplaint(
  context: Context,
  commands: readonly AccountCommand[],
): Promise<string | undefined> {
  for (const { argv, stdin } of commands) {
    const result = await context.host.commands.run(argv, { stdin });
    if (result.status !== 0) return complaintOf(result);
  }
  return undefined;
}

/** For the functions, which in Salt return False when their tool fails. */
export async function succeeds(context: Context, ...commands: AccountCommand[]): Promise<boolean> {
  const complaint = await firstComplaint(context, commands);
  if (complaint !== undefined) context.log.error(complaint);
  return complaint === undefined;
}

/** Scripts match Salt's comment, which gives no cause, so the tool's own words come as a warning. */
export const failure = (comment: string, complaint: string, changes: Applied['changes'] = {}): Applied => ({
  failed: true,
  comment,
  changes,
  warnings: [complaint],
});
