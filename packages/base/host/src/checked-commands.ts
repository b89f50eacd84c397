import { UserError } from '@saltern/values';
import type { CommandOptions, CommandReader, CommandResult, CommandRunner } from './commands.ts';

export interface CheckedOptions extends CommandOptions {
  /** What could not be done, such as `Failed to add user bob`. The command's own words follow it. */
  readonly failure?: string;
  /** Statuses besides 0 that are no failure. */
  readonly allow?: readonly number[];
}

/** What a failed command said, or else how it ended. */
export function complaintOf({ stderr, stdout, status, timedOut }: CommandResult): string {
  if (timedOut) return 'it timed out';
  return stderr.trim() || stdout.trim() || (status < 0 ? `signal ${-status} ended it` : `exit status ${status}`);
}

function outputOf(argv: readonly string[], result: CommandResult, { failure, allow }: CheckedOptions): string {
  if (result.status === 0 || allow?.includes(result.status)) return result.stdout;
  throw new UserError(`${failure ?? `${argv[0]} failed`}: ${complaintOf(result)}`);
}

/** Runs a command and gives its output. A failing status is a `UserError` with the command's own message. */
export async function runOrFail(
  commands: CommandRunner,
  argv: readonly string[],
  options: CheckedOptions = {},
): Promise<string> {
  return outputOf(argv, await commands.run(argv, options), options);
}

/** As `runOrFail`, for a command that changes nothing. */
export async function queryOrFail(
  commands: CommandReader,
  argv: readonly string[],
  options: CheckedOptions = {},
): Promise<string> {
  return outputOf(argv, await commands.query(argv, options), options);
}

/** A user's name for something, on its way to a tool that might take it for an option. */
export function operand(name: string): string {
  if (name.startsWith('-')) throw new UserError(`'${name}' is not a valid name, as it starts with '-'`);
  return name;
}

/** The lines of a tool's output that are not empty. */
export const linesOf = (output: string): string[] => output.split('\n').filter((line) => line.trim() !== '');
