import { type Loose, UserError } from '@saltern/data';
import { arg, type Context, defineFunction, type FunctionDefinition } from '@saltern/engine';
import * as z from 'zod';
import { linesOf } from '../host/checked-commands.ts';
import { type Command, commandArg, type RunArguments, runArgs } from './arguments.ts';
import { type Execution, execute, withoutHiddenOutput } from './execute.ts';
import { executeScript, MISSING_SCRIPT, withProgramFile } from './script.ts';

/** A template may have put untrusted text into the command, so it gets no shell unless it asks for one. */
const usesShell = (args: RunArguments, context: Context): boolean => args.python_shell ?? context.origin === 'job';

function conclude(context: Context, execution: Execution, args: RunArguments): Execution {
  if (execution.retcode && !args.ignore_retcode) context.setExitStatus(execution.retcode);
  return withoutHiddenOutput(execution, args);
}

async function call(context: Context, command: Command, args: RunArguments): Promise<Execution> {
  const decided = { ...args, python_shell: usesShell(args, context) };
  return conclude(context, (await execute(context, command, decided)).execution, args);
}

const commandArgs = z.object({
  cmd: commandArg.describe('The command line, or the program and its arguments as a list.'),
  ...runArgs,
  raise_err: arg.flag.default(false).describe('A failing status is an error of the function.'),
});

function commandFunction(doc: string, pick: (done: Execution) => Loose, fixed: Partial<RunArguments> = {}) {
  return defineFunction({
    doc,
    args: commandArgs,
    async run(args, context) {
      const execution = await call(context, args.cmd, { ...args, ...fixed });
      if (args.raise_err && execution.retcode) throw new UserError(execution.stdout || execution.stderr);
      return pick(execution);
    },
  });
}

function scriptFunction(doc: string, pick: (done: Execution) => Loose, template?: string) {
  return defineFunction({
    doc,
    args: z.object({
      source: arg.text.describe('The script: a salt://, http(s):// or file:// URL, or a path.'),
      args: commandArg.optional().describe("The script's arguments, as a command line or a list."),
      ...runArgs,
      context: arg.value.optional().describe('Variables for the template, as a mapping.'),
    }),
    async run(args, context) {
      const request = { ...args, template: args.template ?? template, python_shell: usesShell(args, context) };
      const finished = await executeScript(context, request);
      return pick(finished ? conclude(context, finished.execution, args) : MISSING_SCRIPT);
    },
  });
}

function codeFunction(doc: string, pick: (done: Execution) => Loose) {
  const { cwd, ...otherArgs } = runArgs;
  return defineFunction({
    doc,
    args: z.object({
      lang: arg.text.describe('The interpreter, such as `python3` or `sh`.'),
      code: arg.text.describe('The text of the program.'),
      cwd,
      args: arg.list(arg.text).default([]).describe("The program's arguments."),
      ...otherArgs,
    }),
    run: (args, context) =>
      withProgramFile(context, args.code, args, async (path) =>
        pick(await call(context, [args.lang, path, ...args.args], { ...args, python_shell: false })),
      ),
  });
}

const output = ({ stdout }: Execution): string => stdout;
const status = ({ retcode }: Execution): number | null => retcode;
const everything = (execution: Execution): Execution => execution;
const programArgs = z.object({ cmd: arg.text.describe('The name of a program.') });

export const functions: Record<string, FunctionDefinition> = {
  run: commandFunction('Runs a command and returns its output and errors as one text.', output, {
    redirect_stderr: true,
  }),
  shell: commandFunction('As `cmd.run`, but always through a shell.', output, {
    redirect_stderr: true,
    python_shell: true,
  }),
  run_stdout: commandFunction('Runs a command and returns its standard output.', output),
  run_stderr: commandFunction('Runs a command and returns its standard error.', ({ stderr }) => stderr),
  run_all: commandFunction('Runs a command and returns its `pid`, `retcode`, `stdout` and `stderr`.', everything),
  retcode: commandFunction('Runs a command and returns its exit status.', status, { redirect_stderr: true }),
  run_bg: commandFunction('Starts a command that outlives the job, and returns its `pid`.', ({ pid }) => ({ pid }), {
    bg: true,
  }),
  script: scriptFunction('Fetches and runs a script, and returns what `cmd.run_all` does.', everything),
  script_retcode: scriptFunction('Fetches, renders and runs a script, and returns its exit status.', status, 'jinja'),
  exec_code: codeFunction('Runs a piece of code with an interpreter, and returns its standard output.', output),
  exec_code_all: codeFunction('As `cmd.exec_code`, and returns what `cmd.run_all` does.', everything),
  which: defineFunction({
    doc: 'Returns the path of a program, or None.',
    args: programArgs,
    run: ({ cmd }, { host }) => host.commands.which(cmd),
  }),
  which_bin: defineFunction({
    doc: 'Returns the path of the first of these programs that is installed, or None.',
    args: z.object({ cmds: arg.list(arg.text).describe('The names of programs.') }),
    run: ({ cmds }, { host }) => cmds.map((name) => host.commands.which(name)).find(Boolean),
  }),
  has_exec: defineFunction({
    doc: 'Returns whether a program is installed.',
    args: programArgs,
    run: ({ cmd }, { host }) => host.commands.which(cmd) !== undefined,
  }),
  shells: defineFunction({
    doc: 'Returns the shells that /etc/shells lists.',
    args: z.object({}),
    run: (_args, { host }) =>
      linesOf(host.files.read('/etc/shells')?.toString() ?? '')
        .map((line) => line.trim())
        .filter((line) => !line.startsWith('#')),
  }),
};
