import { isAbsolute } from 'node:path';
import type { Logger, Severity } from '@saltern/config';
import {
  type CommandOptions,
  type CommandResult,
  type Context,
  holdsSecret,
  isDirectory,
  isPosixShell,
  type ReadContext,
  type ShellCall,
  shellCall,
} from '@saltern/kit';
import { quoteShellWord, splitShellWords } from '@saltern/text';
import { repr, UserError } from '@saltern/values';
import type { Command, RunArguments } from './arguments.ts';
import { chrootCall } from './chroot.ts';
import { variablesFor } from './environment.ts';
import { requirePermitted } from './permission.ts';
import { warnOfShownSecrets } from './shell-programs.ts';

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
  /** An output lacks its middle. */
  readonly truncated: boolean;
}

export interface Request extends RunArguments {
  readonly python_shell: boolean;
  /** The folder to run in as a chroot. */
  readonly root?: string;
  readonly needsOnlyStatus?: boolean;
}

const LOG_METHODS = new Map<string, Severity>([
  ['info', 'info'],
  ['warning', 'warn'],
  ['error', 'error'],
  ['critical', 'fatal'],
  ['debug', 'debug'],
]);

/** The context in which `template` is rendered. */
export const forTemplate = (context: Context, { pillarenv, pillar }: RunArguments): Context =>
  pillarenv || pillar ? { ...context, ...context.derive({ pillar: { pillarenv, override: pillar } }) } : context;

export async function rendered(context: Context, text: string, args: RunArguments): Promise<string> {
  if (args.template === undefined) return text;
  return (await import('./templates.ts')).renderCommand(forTemplate(context, args), text, args);
}

function callOf(context: ReadContext, command: Command, line: string, shell: string, args: Request): ShellCall {
  const isSecret = [command].flat().some((text) => holdsSecret(context, text));
  if (args.root !== undefined || (args.python_shell && isPosixShell(shell))) warnOfShownSecrets(context, line);
  if (args.root !== undefined) return chrootCall(context.host, { ...args, root: args.root }, line, isSecret);
  if (args.python_shell) return shellCall(context.host.commands, shell, line, isSecret);
  return { argv: typeof command === 'string' ? splitShellWords(command) : command };
}

async function folderFor(context: Context, args: RunArguments): Promise<string> {
  const { files, accounts } = context.host;
  if (args.cwd === undefined) {
    const home = args.runas === undefined ? context.host.process.home() : accounts.user(args.runas)?.home;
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
  return { pid, retcode: succeeded ? 0 : result.status, stdout: tidy(result.stdout), stderr: tidy(result.stderr) };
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

/** Runs a user's command. */
export async function execute(context: Context, given: Command, args: Request): Promise<Finished> {
  const { commands } = context.host;
  const shell = args.shell ?? (context.host.process.env.SHELL || '/bin/sh');
  if (commands.which(shell) === undefined) throw new UserError(`The shell ${shell} is not available`);
  const command = typeof given === 'string' ? await rendered(context, given, args) : given;
  await requirePermitted(context, [command].flat().join(' '));
  const line = typeof command === 'string' ? command : command.map(quoteShellWord).join(' ');
  const { argv, privateInput } = callOf(context, command, line, shell, args);
  // The account and the folder of a command in a chroot are those inside it.
  const outside = args.root === undefined ? args : { ...args, runas: undefined, group: undefined, cwd: '/' };
  const options: CommandOptions = {
    cwd: await folderFor(context, outside),
    env: await variablesFor(context.host, outside, shell),
    cleanEnv: args.clean_env,
    stdin: args.stdin_raw_newlines ? args.stdin : args.stdin?.replaceAll('\\n', '\n'),
    privateInput,
    user: outside.runas,
    group: outside.group,
    umask: args.umask,
    timeoutMs: args.timeout ? args.timeout * 1000 : undefined,
    mergeOutput: args.redirect_stderr,
    encoding: args.output_encoding,
    needsOnlyStatus: args.needsOnlyStatus,
  };
  if (args.bg) {
    const bounded = args.timeout ? ['timeout', '--signal=KILL', String(args.timeout), ...argv] : argv;
    const pid = await commands.launch(bounded, options);
    return { execution: { pid, retcode: null, stdout: '', stderr: '' }, timedOut: false, truncated: false };
  }
  const result = await commands.run(argv, options);
  const execution = report(result, args.python_shell ? line : repr([...argv]), args);
  logExecution(context.log, line, execution, args);
  return { execution, timedOut: result.timedOut, truncated: result.truncated };
}

export const withoutHiddenOutput = (execution: Execution, args: RunArguments): Execution =>
  args.hide_output ? { ...execution, stdout: '', stderr: '' } : execution;
