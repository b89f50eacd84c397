import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import type { Logger } from '@saltern/config';
import { quoteShellWord, repr, splitShellWords, UserError } from '@saltern/data';
import type { CommandOptions, CommandResult, Context, ReadContext } from '@saltern/engine';
import { isDirectory } from '../file/paths.ts';
import { OUTPUT_LIMIT_BYTES } from '../host/command-streams.ts';
import type { Command, RunArguments } from './arguments.ts';
import { variablesFor } from './environment.ts';

export type Execution = {
  readonly pid: number;
  /** Null for a command that was left running. */
  readonly retcode: number | null;
  readonly stdout: string;
  readonly stderr: string;
};

export interface Finished {
  readonly execution: Execution;
  readonly timedOut: boolean;
}

const LOG_METHODS = new Map<string, keyof Logger>([
  ['info', 'info'],
  ['warning', 'warn'],
  ['error', 'error'],
  ['critical', 'fatal'],
  ['debug', 'debug'],
]);

async function rendered(context: ReadContext, text: string, args: RunArguments): Promise<string> {
  if (args.template === undefined) return text;
  const { renderTemplate, usesTemplate } = await import('../file/sources/template.ts');
  if (!usesTemplate(args)) return text;
  return (await renderTemplate(context, { source: text, saltenv: args.saltenv }, { template: args.template })).text;
}

function argvOf(command: Command, shell: string | undefined): readonly string[] {
  if (shell === undefined) return typeof command === 'string' ? splitShellWords(command) : command;
  return [shell, '-c', typeof command === 'string' ? command : command.map(quoteShellWord).join(' ')];
}

async function folderFor(context: ReadContext, args: RunArguments): Promise<string> {
  const { files, accounts } = context.host;
  if (args.cwd === undefined) {
    const home = args.runas === undefined ? homedir() : accounts.user(args.runas)?.home;
    return home !== undefined && isDirectory(files, home) ? home : '/';
  }
  const cwd = await rendered(context, args.cwd, args);
  if (!isAbsolute(cwd)) throw new UserError(`Specified cwd '${cwd}' either not absolute or does not exist`);
  return cwd;
}

function report(result: CommandResult, shown: string, args: RunArguments): Execution {
  const { pid } = result;
  if (result.timedOut)
    return { pid, retcode: 1, stdout: `${shown} : Timed out after ${args.timeout} seconds`, stderr: '' };
  const succeeded =
    args.success_retcodes?.includes(result.status) ||
    args.success_stdout?.some((text) => result.stdout.includes(text)) ||
    args.success_stderr?.some((text) => result.stderr.includes(text));
  const tidy = (text: string): string => (args.rstrip ? text.trimEnd() : text);
  const cut = result.truncated ? `\n[Output past ${OUTPUT_LIMIT_BYTES / 2 ** 20} MiB was dropped]` : '';
  return {
    pid,
    retcode: succeeded ? 0 : result.status,
    stdout: tidy(result.stdout) + cut,
    stderr: tidy(result.stderr),
  };
}

/** Only the program is named, as the rest of a command line may hold a password. */
function logExecution(log: Logger, line: string, { retcode, stdout, stderr }: Execution, args: RunArguments): void {
  const level = args.output_loglevel.toLowerCase();
  if (level === 'quiet') return;
  const program = /^\s*(\w+=|\S*)/.exec(line)?.[1];
  if (retcode !== 0 && !args.ignore_retcode) log.error(`Command '${program}' failed with return code: ${retcode}`);
  if (args.hide_output) return;
  const method = LOG_METHODS.get(level) ?? 'trace';
  if (stdout) log[method](`stdout: ${stdout}`);
  if (stderr) log[method](`stderr: ${stderr}`);
}

/** Runs a user's command. `python_shell` must have been decided by the caller. */
export async function execute(
  context: Context,
  given: Command,
  args: RunArguments & { readonly python_shell: boolean },
): Promise<Finished> {
  const { commands } = context.host;
  const shell = args.shell ?? (process.env.SHELL || '/bin/sh');
  if (commands.which(shell) === undefined) throw new UserError(`The shell ${shell} is not available`);
  const command = typeof given === 'string' ? await rendered(context, given, args) : given;
  const argv = argvOf(command, args.python_shell ? shell : undefined);
  const options: CommandOptions = {
    cwd: await folderFor(context, args),
    env: await variablesFor(commands, args, shell),
    cleanEnv: args.clean_env,
    stdin: args.stdin?.replaceAll('\\n', '\n'),
    user: args.runas,
    group: args.group,
    umask: args.umask,
    timeoutMs: args.timeout ? args.timeout * 1000 : undefined,
    mergeOutput: args.redirect_stderr,
    encoding: args.output_encoding,
  };
  if (args.bg) {
    const bounded = args.timeout ? ['timeout', '--signal=KILL', String(args.timeout), ...argv] : argv;
    const pid = await commands.launch(bounded, options);
    return { execution: { pid, retcode: null, stdout: '', stderr: '' }, timedOut: false };
  }
  const result = await commands.run(argv, options);
  const line = args.python_shell ? (argv[2] as string) : argv.join(' ');
  const execution = report(result, args.python_shell ? line : repr([...argv]), args);
  logExecution(context.log, line, execution, args);
  return { execution, timedOut: result.timedOut };
}

export const withoutHiddenOutput = (execution: Execution, args: RunArguments): Execution =>
  args.hide_output ? { ...execution, stdout: '', stderr: '' } : execution;
