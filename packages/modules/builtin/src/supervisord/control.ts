import {
  arg,
  type CommandResult,
  type Context,
  complaintOf,
  isDirectory,
  linesOf,
  operand,
  type ReadContext,
  textOrNothing,
} from '@saltern/kit';
import { UserError } from '@saltern/values';

export const placeArgs = {
  user: textOrNothing.describe('The user to run supervisorctl as.'),
  conf_file: textOrNothing.describe("Supervisor's config file."),
  bin_env: textOrNothing.describe('A virtual environment, or the path of supervisorctl.'),
};

export const processArg = arg.text
  .refine((name) => /^[^\s-]\S*$/.test(name), "must be one word that does not start with '-'")
  .transform((name) => name.replace(/:\*$/, ':'))
  .meta({ type: 'text' })
  .describe('A program, or a group as `NAME:`.');

export type Place = Readonly<{ user?: string; conf_file?: string; bin_env?: string }>;
export type Processes = ReadonlyMap<string, { state: string; reason: string }>;

export const groupOf = (name: string): string => name.replace(/:.*/, '');

function commandOf({ host }: ReadContext, { conf_file, bin_env }: Place, words: readonly string[]): string[] {
  const inFolder = bin_env !== undefined && isDirectory(host.files, bin_env);
  const program = host.commands.which(inFolder ? `${bin_env}/bin/supervisorctl` : (bin_env ?? 'supervisorctl'));
  if (program === undefined) throw new UserError('Could not find a `supervisorctl` binary');
  return [program, ...(conf_file ? ['-c', conf_file] : []), ...words.map(operand)];
}

// Without `-c`, supervisorctl first looks for its config in the folder that it runs in.
export const control = (context: Context, place: Place, ...words: string[]): Promise<CommandResult> =>
  context.host.commands.run(commandOf(context, place, words), { user: place.user, cwd: '/' });

const STATUS_LINE = /^(\S+)\s+(STOPPED|STARTING|RUNNING|BACKOFF|STOPPING|EXITED|FATAL|UNKNOWN|ERROR)\b\s*(.*?)\s*$/;

/** Its exit status is not 0 if any program is stopped, and before version 4 it is 0 if the daemon is down. */
export async function statusText(context: ReadContext, place: Place, name?: string): Promise<string> {
  const argv = commandOf(context, place, name ? ['status', name] : ['status']);
  const result = await context.host.commands.query(argv, { user: place.user, cwd: '/' });
  const lines = linesOf(result.stdout);
  if (lines.length > 0 ? lines.every((line) => STATUS_LINE.test(line)) : result.status === 0) return lines.join('\n');
  throw new UserError(`supervisorctl failed: ${result.stdout.trim() || complaintOf(result)}`);
}

export async function readProcesses(context: ReadContext, place: Place, name?: string): Promise<Processes> {
  const fields = linesOf(await statusText(context, place, name)).map((line) => STATUS_LINE.exec(line) ?? []);
  return new Map(fields.map(([, process = '', state = '', reason = '']) => [process, { state, reason }]));
}
