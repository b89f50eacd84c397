import {
  type Applied,
  type ApplyContext,
  arg,
  argsInOrder,
  defineState,
  type FileContent,
  isDirectory,
  type LateReader,
  OUTPUT_LIMIT_BYTES,
  type Plan,
  type ReadContext,
  type StateDefinition,
  settled,
  shortened,
  textOrNothing,
} from '@saltern/kit';
import { isMapping, isTruthy, str, UserError } from '@saltern/values';
import type * as z from 'zod';
import { commandArg, runArgs, SUCCESS } from './arguments.ts';
import { type Execution, execute, type Finished, rendered, withoutHiddenOutput } from './execute.ts';
import { executeScript, MISSING_SCRIPT, scriptOf } from './script.ts';
import { readReport } from './stateful.ts';

const commandShape = {
  name: arg.text.describe('The command.'),
  ...runArgs,
  ignore_timeout: arg.flag.default(false).describe('A command that is killed by `timeout` has not failed.'),
  stateful: arg
    .of('boolean', 'list of mappings')
    .default(false)
    .describe('The command reports its own changes. `- test_name: COMMAND` names one that does so in a preview.'),
  root: textOrNothing.describe(`A folder to run in as a chroot. \`runas\`, \`group\` and \`cwd\` are then those inside it.

\`/dev\`, \`/proc\` and \`/sys\` are mounted there for this command alone. Its guards run outside.`),
};

const commandArgs = argsInOrder(
  `name cwd root runas shell env prepend_path stateful output_loglevel hide_output timeout ignore_timeout use_vt ${SUCCESS}`,
  commandShape,
);

const scriptArgs = argsInOrder(
  `name source template cwd runas password shell env stateful timeout use_vt output_loglevel hide_output defaults
  context ${SUCCESS}`,
  {
    ...commandShape,
    name: arg.text.describe('The script; or, beside `source`, any word followed by the arguments.'),
    root: textOrNothing
      .refine((root) => root === undefined, 'is not supported: use cmd.run for a command in a chroot')
      .describe('Refused, so that a script meant for a chroot never runs outside it.'),
    source: textOrNothing.describe('The script: a salt://, http(s):// or file:// URL, or a path.'),
    args: commandArg.optional().describe("The script's arguments, as a command line or a list."),
    defaults: arg.of('mapping').optional().describe('Variables for the template.'),
    context: arg.of('mapping').optional().describe('Variables for the template that win over `defaults`.'),
  },
);

type CommandArguments = z.output<typeof commandArgs>;

/** A state's failure is reported as its result, so it is not logged a second time. */
const forState = <A extends CommandArguments>(args: A): A & { python_shell: boolean } => ({
  ...args,
  python_shell: args.python_shell ?? true,
  ignore_retcode: true,
});

function requireFolder({ cwd, template, root }: CommandArguments, { host }: ReadContext): void {
  if (root !== undefined) return;
  if (cwd === undefined || (template !== undefined && cwd.includes('{')) || isDirectory(host.files, cwd)) return;
  throw new UserError(`Desired working directory "${cwd}" is not available`);
}

const SHORTEST_OUTPUT_BYTES = 64 * 1024;
const createRoom = (): { bytes: number } => ({ bytes: OUTPUT_LIMIT_BYTES });

/** A run holds every result until it ends, so its commands share the room for their output. */
function withinRoom(context: ReadContext, execution: Execution): Execution {
  const room = context.shared(createRoom);
  const [stdout = '', stderr = ''] = [execution.stdout, execution.stderr].map((text) => {
    const kept = shortened(text, Math.max(room.bytes, SHORTEST_OUTPUT_BYTES));
    room.bytes -= kept.length;
    return kept;
  });
  return { ...execution, stdout, stderr };
}

function outcomeOf({ execution, timedOut }: Finished, args: CommandArguments, context: ReadContext): Applied {
  const judged = timedOut && args.ignore_timeout ? { ...execution, retcode: 0 } : execution;
  const shown = withinRoom(context, withoutHiddenOutput(judged, args));
  if (isTruthy(args.stateful) && !timedOut) return readReport(judged.stdout, shown);
  return { changes: shown, failed: Boolean(judged.retcode) };
}

async function runCommand(args: CommandArguments, context: ApplyContext): Promise<Applied> {
  requireFolder(args, context);
  return outcomeOf(await execute(context, args.name, forState(args)), args, context);
}

function scriptRequest(args: z.output<typeof scriptArgs>) {
  const afterName = args.source === undefined ? undefined : /^\S+ (.+)$/s.exec(args.name)?.[1];
  const variables = new Map([['name', args.name]]);
  return { ...forState(args), source: args.source ?? args.name, args: args.args ?? afterName, variables };
}

async function runScript(args: z.output<typeof scriptArgs>, context: ApplyContext): Promise<Applied> {
  requireFolder(args, context);
  const request = scriptRequest(args);
  const finished = await executeScript(context, request);
  if (finished) return outcomeOf(finished, args, context);
  const comment = `Unable to cache script ${request.source} from saltenv '${args.saltenv ?? context.saltenv}'`;
  return { failed: true, comment, changes: MISSING_SCRIPT };
}

function commandState<Schema extends typeof commandArgs | typeof scriptArgs>(
  {
    doc,
    examples,
    args: schema,
    quote,
  }: Pick<StateDefinition, 'doc' | 'examples'> & { readonly args: Schema; readonly quote: string },
  perform: (args: z.output<Schema>, context: ApplyContext) => Promise<Applied>,
  read: (args: z.output<Schema>, context: ApplyContext) => Promise<FileContent | undefined>,
): StateDefinition {
  return defineState({
    doc,
    examples,
    undoable: 'no',
    args: schema,
    inspect: () => undefined,
    plan(args): Plan<LateReader<ApplyContext> & { readonly args: z.output<Schema> }> {
      const subject = `Command ${quote}${args.name}${quote}`;
      const would = isTruthy(args.stateful) ? '' : `${subject} would have been executed`;
      return { steps: [{ args, readLate: (context) => read(args, context) }], would, did: `${subject} run` };
    },
    async rehearse({ args }, context) {
      const name = [args.stateful].flat().find(isMapping)?.get('test_name') ?? null;
      return name === null ? undefined : perform({ ...args, name: str(name) }, context);
    },
    apply: ({ args }, context) => perform(args, context),
  });
}

const run = commandState(
  {
    doc: `Runs a command through a shell, unless a guard or a requisite says otherwise.

Without one it runs, and reports a change, every time. Under \`test=True\` only its guards and the \`test_name\` of \`stateful\` run.

Output is read until one second after the command has ended, and a daemon that it started lives on. The \`cmd\` states of a run share 32 MiB for their output. Longer output loses its middle, and a note takes its place.

Every user can read a process's arguments. So a state fails rather than start a program with a sealed value among them, unless the value has fewer than six characters or the state also spells it in clear. A shell gets a line that holds one through a descriptor, where \`ps\` does not show it. If that line plainly hands it to a program, as \`mysql -pSECRET\` does, the log has a warning. Give a program its secrets by \`env\` or \`stdin\`.`,
    examples: [
      'make install:\n  cmd.run:\n    - cwd: /opt/app\n    - creates: /usr/local/bin/app',
      `/etc/systemd/system/shop.service:
  file.managed:
    - source: salt://shop/shop.service

systemctl daemon-reload:
  cmd.run:
    - onchanges:
      - file: /etc/systemd/system/shop.service`,
      `load the schema:
  cmd.run:
    - name: mysql shop </srv/shop/schema.sql
    - unless: mysql shop -e 'DESCRIBE orders'
    - runas: shop
    - timeout: 300
    - env:
        MYSQL_PWD: {{ pillar.get('db_password') | yaml_encode }}`,
    ],
    args: commandArgs,
    quote: '"',
  },
  runCommand,
  (args, context) => rendered(context, args.name, args),
);

const script = commandState(
  {
    doc: `Fetches a script, renders it if asked to, and runs it.

It runs from a private copy in the minion's cache. With \`runas\`, the copy is in \`cwd\` or \`/tmp\`, and only that user can read it.

A shell script gets \`args\` that hold a sealed value inside that copy, if they are plain or quoted words, so \`ps\` does not show them. For any other script they fail the state.`,
    examples: [
      'salt://app/setup.sh:\n  cmd.script:\n    - runas: app',
      `set up the shop:
  cmd.script:
    - source: salt://shop/setup.sh
    - args: --port 8080
    - creates: /srv/shop/.ready`,
    ],
    args: scriptArgs,
    quote: "'",
  },
  runScript,
  (args, context) => scriptOf(context, scriptRequest(args)),
);

const WAIT = `name cwd root runas shell env stateful output_loglevel hide_output use_vt ${SUCCESS}`;
const WAIT_SCRIPT = `name source template cwd runas shell env stateful use_vt output_loglevel hide_output ${SUCCESS}`;

const waiting = (doc: string, fun: string, command: string, onWatch: StateDefinition, order: string) =>
  defineState({
    doc,
    examples: [`${command}:\n  cmd.${fun}:\n    - watch: [file: /etc/aliases]\n/etc/aliases: file.managed`],
    undoable: 'no',
    args: argsInOrder(order, onWatch.args.shape),
    onWatch,
    inspect: () => undefined,
    plan: () => settled(''),
  });

export const states = {
  run: { ...run, onWatch: run },
  script: { ...script, onWatch: script },
  wait: waiting('Runs a command only when a watched state has changed.', 'wait', 'newaliases', run, WAIT),
  watch: waiting('Another name for `cmd.wait`.', 'watch', 'newaliases', run, WAIT),
  wait_script: waiting(
    'Runs a script only when a watched state has changed.',
    'wait_script',
    'salt://mail/reload.sh',
    script,
    WAIT_SCRIPT,
  ),
};
