import { splitWords, UserError } from '@saltern/data';
import {
  arg,
  type CommandResult,
  defineState,
  type InspectContext,
  type Plan,
  refused,
  type Step,
  settled,
} from '@saltern/engine';
import * as z from 'zod';
import { complaintOf } from '../host/checked-commands.ts';
import { absolutePath } from './paths.ts';
import { rememberSecret } from './secrecy.ts';
import { fetchArgs } from './sources/source.ts';
import { readSource, templateArgs } from './sources/template.ts';

/** These would make the trial run write, or say nothing of the real one. */
const OWN_OPTIONS = /^(-[a-zA-Z]*[NRrodi]|--(forward|reverse|reject-file|output|directory|input|dry-run))/;

const patchArgs = z.object({
  name: arg.text.describe('The file or directory to patch, by its absolute path.'),
  source: arg.value.describe('The patch, as for `file.managed`.'),
  ...fetchArgs,
  ...templateArgs,
  strip: arg.integer.optional().describe('How many leading parts to cut from the names in the patch.'),
  options: arg.text.default('').describe('More options for `patch`.'),
});

interface Command {
  readonly path: string;
  readonly argv: readonly string[];
  readonly stdin: Buffer;
}

interface Facts {
  readonly command: Command;
  readonly trial: CommandResult;
  readonly isApplied: boolean;
}

const reportOf = ({ status, stdout, stderr }: CommandResult) => ({
  retcode: status,
  stdout: stdout.trimEnd(),
  stderr: stderr.trimEnd(),
});

async function inspect(args: z.output<typeof patchArgs>, context: InspectContext): Promise<Facts> {
  const { files, commands } = context.host;
  const path = files.realPath(absolutePath(args.name, context.host));
  const kind = files.status(path)?.kind;
  if (kind === undefined) throw new UserError(`${args.name} does not exist`);
  const options = splitWords(args.options);
  const forbidden = options.filter((option) => OWN_OPTIONS.test(option));
  if (forbidden.length > 0) throw new UserError(`The following CLI options are not allowed: ${forbidden.join(', ')}`);
  const argv = [
    ...['patch', '--no-backup-if-mismatch', '--reject-file=-', ...options],
    ...(args.strip === undefined ? [] : [`-p${args.strip}`]),
    kind === 'directory' ? `--directory=${path}` : path,
  ];
  const stdin = await readSource(context, args, path);
  const trial = await commands.query([...argv, '--dry-run', '--forward', '--batch'], { stdin });
  const undone =
    trial.status === 0 ? undefined : await commands.query([...argv, '--dry-run', '--reverse', '--force'], { stdin });
  return { command: { path, argv: [...argv, '--forward', '--batch'], stdin }, trial, isApplied: undone?.status === 0 };
}

export const patch = defineState({
  doc: 'Ensures that a patch has been applied to a file or directory. One that does not apply cleanly changes nothing.',
  args: patchArgs,
  inspect,
  plan(_args, { command, trial, isApplied }): Plan<Step & Command> {
    if (isApplied) return settled('Patch was already applied');
    if (trial.status !== 0) return refused(`Patch would not apply cleanly, no changes made.\n${complaintOf(trial)}`);
    return {
      steps: [{ ...command, preview: reportOf(trial) }],
      would: 'The patch would be applied',
      did: 'Patch successfully applied',
    };
  },
  async apply({ path, argv, stdin }, context) {
    rememberSecret(context, path);
    const result = await context.host.commands.run(argv, { stdin });
    return {
      changes: reportOf(result),
      ...(result.status !== 0 && { failed: true, comment: 'Failed to apply patch' }),
    };
  },
});
