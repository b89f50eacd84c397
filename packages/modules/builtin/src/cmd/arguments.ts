import { arg, textOrNothing, umaskArg, variablesArg } from '@saltern/kit';
import * as z from 'zod';

/** How a command is run, in the order in which `cmd.run` takes them by position. */
export const runArgs = {
  cwd: textOrNothing.describe("The folder to run in; by default the user's home."),
  stdin: arg.text.optional().describe('Text for standard input, in which `\\n` stands for a line break.'),
  runas: textOrNothing.describe(`The user to run as, with that user's groups and login environment.

The command gets what \`pam_env.conf\`, \`/etc/environment\`, \`/etc/default/locale\` and a login shell set, and none of the minion's variables. A user with supplementary groups needs \`setpriv\` from util-linux, and \`env\` from coreutils 8.30 or later.`),
  group: textOrNothing.describe('The group to run as.'),
  shell: textOrNothing.describe("The path of the shell; by default the minion's `SHELL`, or else /bin/sh."),
  python_shell: arg.flag
    .optional()
    .describe('Whether a shell reads the command. One does for a job or a cmd state, but not for a template.'),
  env: variablesArg.optional().describe('Environment variables.'),
  clean_env: arg.flag.default(false).describe('Pass on no variables but those of `env`.'),
  template: textOrNothing.describe('`jinja` renders the command and `cwd` first; for a script, its text.'),
  rstrip: arg.flag.default(true).describe('Drop the white space at the end of the output.'),
  umask: umaskArg.optional().describe('The umask, in octal.'),
  output_encoding: textOrNothing.describe('The encoding of the output, such as `cp850`, if not UTF-8.'),
  output_loglevel: arg.text.default('debug').describe('The level at which the output is logged; `quiet` for none.'),
  log_callback: arg.ignored(),
  hide_output: arg.flag.default(false).describe('Leave the output out of the result and the log.'),
  timeout: arg.number.optional().describe('Seconds after which the command and all that it started are killed.'),
  reset_system_locale: arg.flag.default(true).describe('Run in the C locale, but for what `env` sets.'),
  ignore_retcode: arg.flag.default(false).describe("A failing status is not logged, and is not the job's status."),
  saltenv: textOrNothing.describe('The environment in which a script, or what a template imports, is found.'),
  use_vt: arg.ignored(false),
  redirect_stderr: arg.flag.default(false).describe('Put standard error into standard output.'),
  bg: arg.flag.default(false).describe('Start the command and do not wait for it.'),
  password: arg.ignored(),
  encoded_cmd: arg.ignored(false),
  prepend_path: textOrNothing.describe('Folders to put at the front of `PATH`.'),
  success_retcodes: arg.list(arg.integer).optional().describe('Further statuses that count, and are reported, as 0.'),
  success_stdout: arg.list(arg.text).optional().describe('The command succeeded if its output holds one of these.'),
  success_stderr: arg.list(arg.text).optional().describe('The command succeeded if its errors hold one of these.'),
  stdin_raw_newlines: arg.flag.default(false).describe('Leave `\\n` in `stdin` as it is.'),
  pillarenv: textOrNothing.describe('The environment of the pillar that `template` sees.'),
  pillar: arg.mapping.optional().describe('Laid over the pillar that `template` sees.'),
};

/** The end of Salt's order of arguments, in functions and states alike. */
export const SUCCESS = 'success_retcodes success_stdout success_stderr';

export type RunArguments = z.output<z.ZodObject<typeof runArgs>>;

/** A command line, or a program and its arguments as a list. */
export type Command = string | readonly string[];

export const commandArg = z.union([arg.text, z.array(arg.text)], 'must be text or a list');
