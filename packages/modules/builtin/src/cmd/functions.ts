import {
  type ApplyContext,
  arg,
  argsInOrder,
  type Context,
  defineFunction,
  linesOf,
  OUTPUT_LIMIT_BYTES,
  shortened,
} from '@saltern/kit';
import { type Loose, UserError } from '@saltern/values';
import * as z from 'zod';
import { commandArg, type RunArguments, runArgs, SUCCESS } from './arguments.ts';
import { type Execution, execute, type Finished, withoutHiddenOutput } from './execute.ts';
import { onlyLooks } from './only-looks.ts';
import { executeScript, MISSING_SCRIPT, withProgramFile } from './script.ts';

/** A template may have put untrusted text into the command, so it gets no shell unless it asks for one. */
const usesShell = (args: RunArguments, context: Context): boolean => args.python_shell ?? context.origin === 'job';

/** What a function returns of a command. */
type Answer = (execution: Execution) => Loose;

const output: Answer = ({ stdout }) => stdout;
const errors: Answer = ({ stderr }) => stderr;
const processId: Answer = ({ pid }) => ({ pid });
const status: Answer = ({ retcode }) => retcode;
const everything: Answer = (execution) => execution;

/** Whether the answer is only shown, as a job's is, and not used by a template, a slot or a module. */
const isOnlyShown = (context: Context & Partial<ApplyContext>): boolean =>
  context.origin === 'job' || context.state?.module === 'module';

/** A job's return holds 32 MiB, of which some is left for what goes around the output. */
const RETURN_BYTES = 31 * 2 ** 20;

function fitForReturn(execution: Execution): Execution {
  const keptForStdout = Math.min(Buffer.byteLength(execution.stdout), RETURN_BYTES / 2);
  const stderr = shortened(execution.stderr, RETURN_BYTES - keptForStdout);
  return { ...execution, stderr, stdout: shortened(execution.stdout, RETURN_BYTES - Buffer.byteLength(stderr)) };
}

function conclude(context: Context, { execution, truncated }: Finished, args: RunArguments, answer: Answer): Loose {
  if (truncated && answer !== status && !args.hide_output && !isOnlyShown(context)) {
    throw new UserError(`The command printed more than ${OUTPUT_LIMIT_BYTES / 2 ** 20} MiB`);
  }
  if (execution.retcode && !args.ignore_retcode) context.setExitStatus(execution.retcode);
  const shown = withoutHiddenOutput(execution, args);
  return answer(context.origin === 'job' && context.master ? fitForReturn(shown) : shown);
}

const commandArgs = {
  cmd: commandArg.describe('The command line, or the program and its arguments as a list.'),
  ...runArgs,
  raise_err: arg.flag.default(false).describe('A failing status is an error of the function.'),
};

const scriptArgs = {
  source: arg.text.describe('The script: a salt://, http(s):// or file:// URL, or a path.'),
  args: commandArg.optional().describe("The script's arguments, as a command line or a list."),
  ...runArgs,
  context: arg.of('mapping').optional().describe('Variables for the template.'),
};

const WHO = 'cwd stdin runas group shell';
const LOGGING = 'output_encoding output_loglevel log_callback';
const ENDING = 'timeout reset_system_locale ignore_retcode saltenv use_vt';
const AFTER_SHELL = `env clean_env template rstrip umask ${LOGGING} hide_output ${ENDING}`;
const RUN = `cmd ${WHO} python_shell ${AFTER_SHELL}`;

/** Salt's order of each function's arguments. */
const ORDER = {
  run: `${RUN} bg password encoded_cmd raise_err prepend_path ${SUCCESS}`,
  shell: `cmd ${WHO} ${AFTER_SHELL} bg password prepend_path ${SUCCESS}`,
  run_stdout: `${RUN} password prepend_path ${SUCCESS}`,
  run_all: `${RUN} redirect_stderr password encoded_cmd prepend_path ${SUCCESS}`,
  retcode: `cmd ${WHO} python_shell env clean_env template umask ${LOGGING} ${ENDING} password ${SUCCESS}`,
  run_bg: `cmd cwd runas group shell python_shell env clean_env template umask timeout ${LOGGING}
    reset_system_locale ignore_retcode saltenv password prepend_path ${SUCCESS}`,
  script: `source args ${WHO} python_shell env template umask ${LOGGING} hide_output timeout reset_system_locale
    saltenv use_vt bg password ${SUCCESS}`,
  script_retcode: `source args ${WHO} python_shell env template umask timeout reset_system_locale saltenv ${LOGGING}
    use_vt password ${SUCCESS}`,
};

const merging = { redirect_stderr: arg.flag.default(true).describe('Put standard error into standard output.') };

function commandFunction(doc: string, order: string, answer: Answer, own: Partial<typeof commandArgs> = {}) {
  return defineFunction({
    doc,
    args: argsInOrder(order, { ...commandArgs, ...own }),
    onlyLooks: ({ cmd, runas, env, prepend_path, template, shell }) =>
      typeof cmd === 'string' && !(runas || env || prepend_path || template || shell) && onlyLooks(cmd),
    async run(args, context) {
      const request = { ...args, python_shell: usesShell(args, context), needsOnlyStatus: answer === status };
      const finished = await execute(context, args.cmd, request);
      const value = conclude(context, finished, args, answer);
      const { retcode, stdout, stderr } = withoutHiddenOutput(finished.execution, args);
      if (args.raise_err && retcode) throw new UserError(stdout || stderr);
      return value;
    },
  });
}

function scriptFunction(doc: string, order: string, answer: Answer, template?: string) {
  return defineFunction({
    doc,
    args: argsInOrder(order, scriptArgs),
    async run(args, context) {
      const request = { ...args, template: args.template ?? template, python_shell: usesShell(args, context) };
      const finished = await executeScript(context, request);
      return finished ? conclude(context, finished, args, answer) : answer(MISSING_SCRIPT);
    },
  });
}

const codeArgs = {
  lang: arg.text.describe('The interpreter, such as `python3` or `sh`.'),
  code: arg.text.describe('The text of the program.'),
  args: arg.list(arg.text).default([]).describe("The program's arguments."),
  ...runArgs,
};

function codeFunction(doc: string, answer: Answer) {
  return defineFunction({
    doc,
    args: argsInOrder('lang code cwd args', codeArgs),
    run: (args, context) =>
      withProgramFile(context, args.code, args, async (path) => {
        const finished = await execute(context, [args.lang, path, ...args.args], { ...args, python_shell: false });
        return conclude(context, finished, args, answer);
      }),
  });
}

const inShell = {
  ...commandFunction('As `cmd.run`, but through a shell also for a template.', ORDER.shell, output, merging),
  examples: ["salt '*' cmd.shell 'ss -ltn | wc -l'"],
};
const programArgs = z.object({ cmd: arg.text.describe('The name of a program.') });

export const functions = {
  run: {
    ...commandFunction(
      `Runs a command and returns its output and errors as one text.

A job's command is read by a shell. That of a template or of \`module.run\` is not, unless \`python_shell=True\` is given.

Output is kept up to 32 MiB a stream. A job's longer output loses its middle. A template, slot or module gets an error instead.

Each command has its own process group. When the job gets SIGTERM, SIGINT or SIGHUP, the group gets SIGTERM, and SIGKILL at most a second later. A process that has called \`setsid\` has left the group, as has a command started with \`bg\`.`,
      ORDER.run,
      output,
      merging,
    ),
    examples: ["salt '*' cmd.run 'df -h | tail -n +2'", "salt '*' cmd.run whoami runas=app"],
  },
  shell: {
    ...inShell,
    run: (args: Parameters<typeof inShell.run>[0], context: Context) =>
      inShell.run({ ...args, python_shell: args.python_shell ?? true }, context),
  },
  run_stdout: {
    ...commandFunction('Runs a command and returns its standard output.', ORDER.run_stdout, output),
    examples: ["salt '*' cmd.run_stdout 'uname -r'"],
  },
  run_stderr: commandFunction('Runs a command and returns its standard error.', ORDER.run_stdout, errors),
  run_all: {
    ...commandFunction(
      'Runs a command and returns its `pid`, `retcode`, `stdout` and `stderr`.',
      ORDER.run_all,
      everything,
    ),
    examples: ["salt '*' cmd.run_all 'nginx -t'"],
  },
  retcode: {
    ...commandFunction('Runs a command and returns its exit status.', ORDER.retcode, status, merging),
    examples: ["salt '*' cmd.retcode 'pgrep nginx'"],
  },
  run_bg: {
    ...commandFunction('Starts a command that outlives the job, and returns its `pid`.', ORDER.run_bg, processId, {
      bg: arg.flag.default(true).describe('With False, wait for the command.'),
    }),
    examples: ['salt web1 cmd.run_bg /srv/shop/reindex runas=shop'],
  },
  script: {
    ...scriptFunction('Fetches and runs a script, and returns what `cmd.run_all` does.', ORDER.script, everything),
    examples: ["salt '*' cmd.script salt://scripts/cleanup.sh args='--days 30'"],
  },
  script_retcode: scriptFunction(
    'Fetches, renders and runs a script, and returns its exit status.',
    ORDER.script_retcode,
    status,
    'jinja',
  ),
  exec_code: {
    ...codeFunction('Runs a piece of code with an interpreter, and returns its standard output.', output),
    examples: ["salt '*' cmd.exec_code python3 'import ssl; print(ssl.OPENSSL_VERSION)'"],
  },
  exec_code_all: codeFunction('As `cmd.exec_code`, and returns what `cmd.run_all` does.', everything),
  which: defineFunction({
    doc: 'Returns the path of a program, or None.',
    examples: ["salt '*' cmd.which docker"],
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
    examples: ["salt '*' cmd.has_exec git"],
    args: programArgs,
    run: ({ cmd }, { host }) => host.commands.which(cmd) !== undefined,
  }),
  shells: defineFunction({
    doc: 'Returns the shells that /etc/shells lists.',
    run: (_args, { host }) =>
      linesOf(host.files.read('/etc/shells')?.toString() ?? '')
        .map((line) => line.trim())
        .filter((line) => !line.startsWith('#')),
  }),
};
