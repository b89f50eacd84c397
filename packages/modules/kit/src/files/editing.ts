import { dirname } from 'node:path';
import { arg } from '@saltern/arguments';
import { type Context, REDACTED, type ReadContext, type RunningState, type Step, transparent } from '@saltern/engine';
import {
  absolutePath,
  changesFile,
  type FileAttributes,
  makeFolders,
  type Rewrite,
  readTextFile,
  saveTextFile,
  type TextFile,
} from '@saltern/host';
import { LARGEST_DIFFED_BYTES, unifiedDiff } from '@saltern/text';
import { isTruthy, str, UserError } from '@saltern/values';
import {
  handlesSecret,
  heldSecret,
  hidesDiff,
  markSecret,
  OBFUSCATED,
  obfuscatesDiffs,
  PRIVATE_MODE,
  rememberSecret,
} from './secrecy.ts';

export const pathArg = arg.text.describe('The file to edit.');

export const backupArg = arg
  .of('text', 'boolean')
  .default('.bak')
  .transform((suffix) => (suffix === true ? '.bak' : isTruthy(suffix) ? str(suffix) : ''))
  .describe('The suffix of a copy of the file as it was, or False for no copy.');

export const showChangesArg = arg.flag.default(true).describe('Report a diff, rather than only that the file changed.');

export const dryRunArg = arg.flag.default(false).describe('Report the change without making it.');

/** A file that a state or function of the `file` module edits. */
export interface Target {
  readonly file: TextFile;
  readonly isSecret: boolean;
  readonly isObfuscated: boolean;
}

interface EditOptions {
  readonly show_changes?: boolean;
  readonly backup?: string;
  readonly preserve_inode?: boolean;
}

export interface EditStep extends Step {
  readonly rewrite: Rewrite;
  readonly backup?: string;
  readonly makedirs?: boolean;
  readonly attributes?: FileAttributes;
}

export function openTarget(context: ReadContext, name: string): Target {
  const path = absolutePath(name, context.host);
  const file = readTextFile(context.host.files, path);
  return { file, isSecret: hidesDiff(context, path), isObfuscated: context.settings.obfuscate_templates };
}

/** For a state, whose diffs grains and pillar may hide too. */
export async function inspectTarget(context: ReadContext, name: string): Promise<Target> {
  return { ...openTarget(context, name), isObfuscated: await obfuscatesDiffs(context) };
}

/** For a function, which has no earlier state to wait for. */
export function openExistingTarget(context: ReadContext, name: string): Target {
  const target = openTarget(context, name);
  if (target.file.bytes === undefined) throw new UserError(`File not found: ${target.file.path}`);
  return target;
}

export const notFound = ({ file }: Target): string => `${file.path}: file not found`;

/** What may be shown of a change to the target. */
export function shownDiff({ file, isSecret, isObfuscated }: Target, makeDiff: () => string): string {
  if (isSecret) return REDACTED;
  if (isObfuscated) return OBFUSCATED;
  return file.body.length > LARGEST_DIFFED_BYTES ? 'Replace large file' : makeDiff().toWellFormed();
}

/** The one step that gives the target this body, or none if it has it. */
export function editSteps(
  target: Target,
  body: string,
  { show_changes = true, backup, preserve_inode }: EditOptions,
): EditStep[] {
  const rewrite = { file: target.file, body, keepsInode: preserve_inode };
  if (!changesFile(rewrite)) return [];
  const diff = show_changes ? shownDiff(target, () => unifiedDiff(target.file.body, body)) : true;
  return [{ rewrite, backup, changes: { diff } }];
}

function keepCopy(context: Context, { path, bytes }: TextFile, suffix: string): void {
  const { files } = context.host;
  const status = files.status(path);
  if (bytes === undefined || status === undefined) return;
  const copy = files.realPath(path) + suffix;
  if (heldSecret(context, path)) markSecret(context, copy);
  files.replace(
    copy,
    { copyOf: path, seenAs: status, isExact: true },
    { mode: status.mode, uid: status.uid, gid: status.gid },
  );
}

function saveEdit(
  { rewrite, backup, makedirs, attributes }: EditStep,
  context: Context & { readonly state?: RunningState },
): void {
  const { file } = rewrite;
  if (makedirs) makeFolders(context.host.files, dirname(file.path));
  rememberSecret(context, file.path);
  if (backup) keepCopy(context, file, backup);
  const mode = attributes?.mode ?? (handlesSecret(context) ? PRIVATE_MODE : undefined);
  saveTextFile(context.host.files, rewrite, { ...attributes, mode });
}

export const applyEdit = transparent(saveEdit);

/** Makes a function's edit. It gives the diff or, without `show_changes`, whether anything changed. */
export function runEdit(
  context: Context,
  target: Target,
  body: string,
  options: EditOptions & { readonly dry_run?: boolean },
): string | boolean {
  const [step] = editSteps(target, body, { ...options, show_changes: false });
  if (step && !options.dry_run) applyEdit(step, context);
  if (options.show_changes === false) return step !== undefined;
  return step ? shownDiff(target, () => unifiedDiff(target.file.body, body)) : '';
}
