import { join } from 'node:path';
import {
  absolutePath,
  arg,
  argsInOrder,
  type CommandReader,
  type CommandResult,
  type Context,
  complaintOf,
  defineFunction,
  defineState,
  fetchArgs,
  type InspectContext,
  isDirectory,
  type Plan,
  type ReadOnlyHost,
  readSource,
  refused,
  rememberSecret,
  type Step,
  settled,
  templateArgs,
} from '@saltern/kit';
import { splitShellWords } from '@saltern/text';
import { splitWords, UserError } from '@saltern/values';
import * as z from 'zod';

/** These would make the trial run write, or say nothing of the real one. */
const OWN_OPTIONS = /^(-[a-zA-Z]*[NRrodi]|--(forward|reverse|reject-file|output|directory|input|dry-run))/;

/** Where these put their copies is not known. */
const BACKUPS = /^(-[a-zA-Z]*b|--b(a|$))/;

const FORWARD = ['--forward', '--batch'];

const patchArgs = argsInOrder(
  `name source source_hash source_hash_name skip_verify template context defaults options reject_file strip`,
  {
    name: arg.text.describe('The file or directory to patch, by its absolute path.'),
    source: arg.of('URL', 'list of URLs').describe('The patch, as for `file.managed`.'),
    ...fetchArgs,
    ...templateArgs,
    strip: arg.integer.optional().describe('How many leading parts to cut from the names in the patch.'),
    options: arg.text.default('').describe('More options for `patch`.'),
    reject_file: arg.text.optional().describe('Where the parts that do not apply are saved, by its absolute path.'),
  },
);

interface Command {
  readonly path: string;
  readonly argv: readonly string[];
  readonly stdin: Buffer;
  readonly rejectFile?: string;
}

const reportOf = ({ status, stdout, stderr }: CommandResult) => ({
  retcode: status,
  stdout: stdout.trimEnd(),
  stderr: stderr.trimEnd(),
});

/** Runs patch on the file or in the directory, by a name that no user can turn elsewhere. */
function runPatch(host: ReadOnlyHost, run: CommandReader['query'], { path, argv, stdin }: Command, options: string[]) {
  return host.files.pin(path, async (pinned) => {
    const subject = isDirectory(host.files, path) ? `--directory=${pinned}` : pinned;
    const result = await run([...argv, ...options, subject], { stdin });
    const named = (text: string): string => text.replaceAll(pinned, () => path);
    return { ...result, stdout: named(result.stdout), stderr: named(result.stderr) };
  });
}

/** A dry run writes no rejects, so this one sends what it patches elsewhere. */
async function saveRejects({ host, settings }: Context, command: Command, rejectFile: string): Promise<void> {
  const folder = host.files.temporaryPath(host.storage.makeFolder(settings.cachedir));
  host.files.makeDirectory(folder, { mode: 0o700 });
  try {
    const outputs = [`--output=${folder}/patched`, `--reject-file=${folder}/rejects`];
    await runPatch(host, host.commands.run, command, [...FORWARD, ...outputs]);
    host.files.write(rejectFile, host.files.read(`${folder}/rejects`) ?? '', { mode: 0o600 });
  } finally {
    host.files.remove(folder);
  }
}

/** The files that the patch will change, make or remove. */
async function patchedFiles(host: ReadOnlyHost, command: Command): Promise<string[]> {
  if (!isDirectory(host.files, command.path)) return [command.path];
  const options = ['--dry-run', '--verbose', '--quoting-style=literal', ...FORWARD];
  const { stdout } = await runPatch(host, host.commands.query, command, options);
  const named = stdout.matchAll(/^checking (?:file|symbolic link) (.*?)(?: \((?:already )?\w+ from (.*)\))?$/gm);
  return [...named].flatMap(([, ...names]) => names.flatMap((name) => (name ? join(command.path, name) : [])));
}

async function applyPatch(command: Command, { host }: Context, beforeEach?: (path: string) => void) {
  const paths = (await patchedFiles(host, command)).filter((path) => host.files.linkStatus(path)?.kind === 'file');
  for (const path of paths) beforeEach?.(path);
  return host.files.keepingExtendedAttributes(paths, () => runPatch(host, host.commands.run, command, FORWARD));
}

async function inspect(args: z.output<typeof patchArgs>, context: InspectContext) {
  const { host } = context;
  const { files, commands } = host;
  const path = files.realPath(absolutePath(args.name, context.host));
  const kind = files.status(path)?.kind;
  if (kind === undefined) throw new UserError(`${args.name} does not exist`);
  if (kind !== 'file' && kind !== 'directory') throw new UserError(`${args.name} is not a regular file`);
  const options = splitWords(args.options);
  const forbidden = options.filter((option) => OWN_OPTIONS.test(option));
  if (forbidden.length > 0) throw new UserError(`The following CLI options are not allowed: ${forbidden.join(', ')}`);
  const strip = args.strip === undefined ? [] : [`-p${args.strip}`];
  const argv = ['patch', '--no-backup-if-mismatch', '--reject-file=-', ...options, ...strip];
  const rejectFile = args.reject_file && absolutePath(args.reject_file, host);
  const command = { path, argv, stdin: await readSource(context, args, path), rejectFile };
  const attempt = (...way: string[]) => runPatch(host, commands.query, command, ['--dry-run', ...way]);
  const trial = await attempt(...FORWARD);
  const touches =
    trial.status === 0 && !options.some((option) => BACKUPS.test(option))
      ? await patchedFiles(host, command)
      : undefined;
  return {
    command,
    trial,
    touches,
    isApplied: trial.status !== 0 && (await attempt('--reverse', '--force')).status === 0,
  };
}

const patch = defineState({
  doc: 'Ensures that a patch has been applied to a file or directory. One that does not apply cleanly changes nothing.',
  examples: ['/opt/app:\n  file.patch:\n    - source: salt://app/fix.patch\n    - strip: 1'],
  undoable: 'yes',
  args: patchArgs,
  inspect,
  plan(_args, { command, trial, touches, isApplied }): Plan<Step & Command> {
    if (isApplied) return settled('Patch was already applied');
    if (trial.status !== 0) {
      const refusal = refused(`Patch would not apply cleanly, no changes made.\n${complaintOf(trial)}`);
      return { ...refusal, steps: command.rejectFile ? [{ ...command, touches: [] }] : [] };
    }
    return {
      steps: [{ ...command, rejectFile: undefined, touches, preview: reportOf(trial) }],
      would: 'The patch would be applied',
      did: 'Patch successfully applied',
    };
  },
  async apply(command, context) {
    if (command.rejectFile) return void (await saveRejects(context, command, command.rejectFile));
    const result = await applyPatch(command, context, (path) => rememberSecret(context, path));
    const changes = reportOf(result);
    return result.status === 0 ? { changes } : { changes, failed: true, comment: 'Failed to apply patch' };
  },
});

export const states = { patch };

export const functions = {
  patch: defineFunction({
    doc: 'Runs `patch` on a file or in a directory, and returns its status and output. What fits is applied, even if some does not.',
    args: z.object({
      originalfile: arg.text.describe('The file or directory, by its absolute path.'),
      patchfile: arg.text.describe('The patch, by its absolute path.'),
      options: patchArgs.shape.options,
      dry_run: arg.flag.default(false).describe('Change nothing.'),
    }),
    async run({ originalfile, patchfile, options, dry_run }, context) {
      const { host } = context;
      const path = host.files.realPath(absolutePath(originalfile, host));
      const stdin = host.files.read(absolutePath(patchfile, host));
      if (stdin === undefined) throw new UserError(`File not found: ${patchfile}`);
      const argv = ['patch', '--reject-file=-', '--strip=0', ...splitShellWords(options)];
      const command = { path, argv, stdin };
      return reportOf(
        await (dry_run
          ? runPatch(host, host.commands.query, command, ['--dry-run', ...FORWARD])
          : applyPatch(command, context)),
      );
    },
  }),
};
