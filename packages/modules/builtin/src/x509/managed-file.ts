import { callState } from '@saltern/engine';
import {
  type Applied,
  type ApplyContext,
  type ArgumentsSchema,
  absolutePath,
  arg,
  defineState,
  formatMode,
  isFile,
  makedirsArg,
  modeArg,
  ownerArgs,
  PRIVATE_MODE,
  type StateDefinition,
  windowsArgs,
} from '@saltern/kit';
import { isTruthy, type LooseRecord, type Mapping, mapping, str, UserError } from '@saltern/values';
import type * as z from 'zod';
import { isPrivate, pemEntries, pemText } from './formats/pem.ts';

// What the states share: each decides on a file's contents, and has `file.managed` write them.

export const fileArgs = {
  name: arg.text.describe('The file, by its absolute path.'),
  ...ownerArgs,
  mode: modeArg.optional().describe('The permissions in octal.'),
  makedirs: makedirsArg,
  dir_mode: modeArg.optional().describe('The mode of the folders that `makedirs` creates.'),
  create: arg.flag.default(true).describe('With False, a file that does not exist is left so.'),
  follow_symlinks: arg.flag.default(true).describe('With False, a symbolic link at `name` is replaced by a new file.'),
  backup: arg.text.optional().describe('`minion` or True keeps a copy of the old file in the cache.'),
  attrs: arg.of('text').optional().describe('As for `file.managed`.'),
  check_cmd: arg.of('text', 'list of texts').optional().describe('As for `file.managed`.'),
  tmp_dir: arg.text.optional().describe('As for `file.managed`.'),
  tmp_ext: arg.text.optional().describe('As for `file.managed`.'),
  selinux: arg.of('mapping').optional().describe('As for `file.managed`.'),
  ...windowsArgs,
};

type FileArgs = z.output<z.ZodObject<typeof fileArgs>>;

/** Runs `file.managed`. Unless a mode is given, a file that gets a private key is closed to others. */
export async function manageFile(
  context: ApplyContext,
  args: FileArgs,
  isPreview: boolean,
  contents?: Buffer,
  holdsKey = false,
): Promise<Mapping> {
  const { files } = context.host;
  const path = absolutePath(args.name, context.host);
  const old = args.follow_symlinks ? files.status(path) : files.linkStatus(path);
  const mode = args.mode ?? (!holdsKey ? undefined : old?.kind === 'file' ? old.mode & ~0o007 : PRIVATE_MODE);
  const passed = mapping({
    ...Object.fromEntries(Object.keys(fileArgs).map((key) => [key, args[key as keyof FileArgs]])),
    mode: mode === undefined ? undefined : formatMode(mode),
    dir_mode: args.dir_mode === undefined ? undefined : formatMode(args.dir_mode),
    backup: args.backup === 'True' ? 'minion' : args.backup,
    show_changes: false,
    contents,
  });
  return callState(context, 'file.managed', [], passed, isPreview);
}

export interface Verdict {
  /** What differs. With nothing here, the file keeps its contents. */
  readonly changes: LooseRecord;
  /** The file held a thing of the right kind. */
  readonly isRenewal?: boolean;
  /** Never asked in a preview. */
  contents(): Promise<Buffer> | Buffer;
}

type Definition<Schema extends ArgumentsSchema> = Pick<
  StateDefinition<Schema>,
  'doc' | 'examples' | 'args' | 'keywords'
>;

/**
 * A state that is one step, which a preview rehearses. It cannot be planned from facts alone, since it may have to ask
 * a CA for its policy, and since `file.managed` does the writing.
 */
export function defineRehearsed<Schema extends ArgumentsSchema>(
  { unused, ...definition }: Definition<Schema> & { unused?(args: z.output<Schema>): string[] },
  run: (args: z.output<Schema>, context: ApplyContext, isPreview: boolean) => Promise<Applied>,
) {
  return defineState({
    ...definition,
    reportsUnused: true,
    inspect: () => undefined,
    undoable: 'yes',
    plan: (args) => ({
      steps: [{ args, changes: {}, touches: args.attrs || args.selinux ? undefined : [] }],
      would: '',
      did: '',
      unused: unused?.(args),
    }),
    rehearse: ({ args }, context) => run(args, context, true),
    apply: ({ args }, context) => run(args, context, false),
  });
}

interface Kept<Args> {
  readonly noun: string;
  /** The contents are, or include, a private key. */
  readonly holdsKey?: boolean;
  readonly args: Args;
  /** `old` is what the file holds, if there is one. */
  judge(old: Buffer | undefined): Promise<Verdict> | Verdict;
}

/** A private key that shares its file with a certificate stays there, and nothing else is written over one. */
function besideKeys(old: Buffer | undefined, { noun, args }: Kept<FileArgs & { encoding: string }>): Buffer {
  const keys = old && noun !== 'private key' ? pemEntries(old).filter(isPrivate) : [];
  if (keys.length === 0 || (noun === 'certificate' && args.encoding === 'pem'))
    return Buffer.from(keys.map(pemText).join(''));
  throw new UserError(`${args.name} holds a private key, which the ${noun} would replace`);
}

export async function keep(
  context: ApplyContext,
  isPreview: boolean,
  kept: Kept<FileArgs & { encoding: string }>,
): Promise<Applied> {
  const { noun, args } = kept;
  const { name } = args;
  const { files } = context.host;
  const path = absolutePath(name, context.host);
  const replacesLink = !args.follow_symlinks && files.linkStatus(path)?.kind === 'symlink';
  const old = !replacesLink && isFile(files, path) ? files.read(path) : undefined;
  const verdict = old || replacesLink || args.create ? await kept.judge(old) : undefined;
  const changes = mapping(
    old || !verdict ? verdict?.changes : { created: name, replaced: replacesLink ? name : undefined },
  );

  let file: Mapping;
  if (verdict && changes.size > 0) {
    const keys = besideKeys(old, kept);
    const contents = isPreview ? undefined : Buffer.concat([keys, await verdict.contents()]);
    file = await manageFile(context, args, isPreview, contents, kept.holdsKey || keys.length > 0);
  } else {
    file = await manageFile(context, args, isPreview);
    if (old && file.get('result') === true && !isTruthy(file.get('changes')))
      file.set('comment', `File ${path} not updated`);
  }
  const low = { name, state: 'file', __id__: context.state.id, fun: 'managed' };
  const fields = { sub_state_run: [file.set('low', mapping(low))] };
  if (file.get('result') === false) {
    const comment = `Could not ${old ? 'update' : 'create'} file, see file.managed output: ${str(file.get('comment') ?? '')}`;
    return { result: false, comment, fields };
  }
  if (changes.size === 0) return { result: true, comment: `The ${noun} is in the correct state`, fields };
  const comment = `The ${noun} ${isPreview ? 'would have' : 'has'} been ${verdict?.isRenewal ? 'recreated' : 'created'}`;
  return { result: isPreview ? null : true, comment, changes, fields };
}
