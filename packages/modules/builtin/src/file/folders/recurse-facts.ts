import { dirname, join, normalize } from 'node:path';
import {
  absolutePath,
  arg,
  argsInOrder,
  asIfNew,
  chooseFromAll,
  defaultFileMode,
  type FileAttributes,
  type FileStatus,
  findOwner,
  type InspectContext,
  listFolder,
  modeArg,
  modeOrKeepArg,
  type Owner,
  ownerArgs,
  PRIVATE_MODE,
  patternsArg,
  refuseSystemFolder,
  renderUnlessBinary,
  type Source,
  type SourceFolder,
  templateArgs,
  usesTemplate,
  windowsArgs,
  withoutEndSlash,
} from '@saltern/kit';
import type { RenderedText } from '@saltern/template';
import { type Mapping, UserError } from '@saltern/values';
import type * as z from 'zod';
import { writingArgs } from '../managed/arguments.ts';
import { type Content, contentChange } from '../managed/compare.ts';
import { unusedArguments } from '../managed/contents.ts';
import { claim, findStrays, NO_STRAYS, type Strays } from './strays.ts';

export const recurseArgs = argsInOrder(
  `name source keep_source clean user group dir_mode file_mode sym_mode template context replace defaults include_empty
  backup include_pat exclude_pat maxdepth keep_symlinks force_symlinks win_owner win_perms win_deny_perms win_inheritance`,
  {
    name: arg.text.describe('The directory to fill, by its absolute path.'),
    source: arg
      .list(arg.text)
      .meta({ type: 'URL or list of URLs' })
      .describe('A salt:// folder; of a list, the first that exists.'),
    merge: arg.flag.default(false).describe('Use all folders of `source` that exist. Of two files the earlier wins.'),
    keep_source: arg.ignored(true),
    ...ownerArgs,
    ...windowsArgs,
    dir_mode: modeArg.optional().describe('The mode of all directories.'),
    file_mode: modeOrKeepArg.optional().describe("The mode of all files, or `keep` for each source's."),
    sym_mode: modeArg.optional().describe('Makes no difference: a symbolic link has no mode on Linux.'),
    ...templateArgs,
    include_pat: patternsArg.describe('Copy only what these match: shell patterns, or regular expressions after `E@`.'),
    exclude_pat: patternsArg.describe('What these match is neither copied nor cleaned away.'),
    maxdepth: arg.integer.optional().describe('How many levels of folders to enter; 0 copies only the top files.'),
    include_empty: arg.flag.default(false).describe('Also create the folders that hold no file.'),
    keep_symlinks: arg.flag.default(false).describe('Copy symbolic links as links.'),
    force_symlinks: arg.flag.default(false).describe('Remove a file or folder that is where such a link goes.'),
    replace: arg.flag.default(true).describe('With False, files that exist keep their contents.'),
    clean: arg.flag
      .default(false)
      .describe('Remove what neither the source nor a required file state has, as `file.directory` does.'),
    ...writingArgs,
    variables: arg.mapping.default(new Map()).describe('Any other argument is a variable for the templates.'),
  },
);

export type RecurseArgs = z.output<typeof recurseArgs>;

export interface Existing {
  readonly path: string;
  readonly old?: FileStatus;
}

export interface FileFacts extends Existing {
  readonly mode?: number;
  /** Present if the file must be written. */
  readonly change?: { readonly content: Content; readonly diff: string; readonly isSecret: boolean };
  readonly rendered?: RenderedText;
}

export interface LinkFacts extends Existing {
  readonly target: string;
  readonly oldTarget?: string;
}

export interface RecurseFacts {
  readonly root: Existing;
  readonly owner: Owner;
  readonly fresh: Required<FileAttributes>;
  readonly folders: readonly Existing[];
  readonly files: readonly FileFacts[];
  readonly links: readonly LinkFacts[];
  readonly strays: Strays;
  readonly unused: readonly string[];
}

async function sourceFolders({ source, merge }: RecurseArgs, context: InspectContext): Promise<SourceFolder[]> {
  const found: SourceFolder[] = [];
  for (const url of source) {
    const folder = merge || found.length === 0 ? await listFolder(context, url) : undefined;
    if (folder) found.push(folder);
  }
  if (found.length === 0) throw new UserError('Recurse failed: none of the specified sources were found');
  return found;
}

async function inspectFile(
  args: RecurseArgs,
  context: InspectContext,
  from: { readonly saltenv: string; readonly path: string },
  { path, old }: Existing,
  hasSecretArguments: boolean,
): Promise<FileFacts> {
  const url = `salt://${from.path}`;
  const file = await context.files.find(from.saltenv, from.path);
  if (file === undefined) throw new UserError(`Source file ${url} not found in saltenv '${from.saltenv}'`);
  const given = args.file_mode === 'keep' ? file.mode : args.file_mode;
  if (old && !args.replace && old.kind !== 'directory') return { path, old, mode: given };
  const source: Source = { url, location: { kind: 'tree', ...from }, fetch: async () => file };
  const variables: Mapping = new Map([
    ['name', path],
    ['user', args.user ?? null],
    ['group', args.group ?? null],
    ...args.variables,
  ]);
  const rendered = usesTemplate(args) ? await renderUnlessBinary(context, source, args, variables) : undefined;
  // Only the files that may have a secret are private: a page beside them has to stay readable.
  const isSecret = rendered !== undefined && (rendered.opensTokens || (hasSecretArguments && !rendered.isVerbatim));
  const mode = given ?? (old?.kind === 'file' ? undefined : isSecret ? PRIVATE_MODE : defaultFileMode(context.host));
  const content = rendered ? Buffer.from(rendered.text) : source;
  const replaced = old?.kind === 'directory' ? undefined : old;
  const diff = await contentChange(context, { path, content, isSecret, showsChanges: args.show_changes }, replaced);
  return { path, old, mode, rendered, change: diff === undefined ? undefined : { content, diff, isSecret } };
}

export async function inspectRecurse(args: RecurseArgs, context: InspectContext): Promise<RecurseFacts> {
  const { files: disk, accounts } = context.host;
  if (args.variables.has('mode')) {
    throw new UserError("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.");
  }
  const written = absolutePath(args.name, context.host);
  const name = withoutEndSlash(normalize(written));
  const root = { path: name, old: disk.status(name) };
  if (root.old && root.old.kind !== 'directory') throw new UserError(`The path ${name} exists and is not a directory`);
  if (args.clean) refuseSystemFolder(disk, written, 'clean');
  const chosen = chooseFromAll(await sourceFolders(args, context), args);

  const present = new Set(root.old ? [name] : []);
  const look = (relativePath: string): Existing => {
    const path = join(name, relativePath);
    return { path, old: present.has(dirname(path)) ? disk.linkStatus(path) : undefined };
  };
  const folders = chosen.folders.map((relativePath) => {
    const { path, old } = look(relativePath);
    const leadsTo = old?.kind === 'symlink' ? disk.status(path) : old;
    if (leadsTo?.kind === 'directory') present.add(path);
    return { path, old: old?.kind === 'symlink' && !present.has(path) ? { ...old, kind: 'file' as const } : old };
  });
  const files: FileFacts[] = [];
  const hasSecretArguments = context.state.holdsSecret();
  for (const [path, from] of chosen.files)
    files.push(await inspectFile(args, context, from, look(path), hasSecretArguments));
  const links = Array.from(chosen.symlinks, ([relativePath, target]) => {
    const { path, old } = look(relativePath);
    return { path, old, target, oldTarget: old?.kind === 'symlink' ? disk.linkTarget(path) : undefined };
  });
  const managed = [...folders, ...files, ...links].map(({ path }) => path);
  claim(context, [name, ...managed]);
  for (const { path, old } of [...files, ...links])
    if (old?.kind === 'directory') refuseSystemFolder(disk, path, 'remove');
  const templates = files.flatMap(({ rendered }) => rendered ?? []);
  return {
    root,
    owner: findOwner(accounts, args),
    fresh: asIfNew(context.host),
    folders,
    files,
    links,
    strays: args.clean && root.old ? findStrays(context, name, args.exclude_pat, managed) : NO_STRAYS,
    unused: usesTemplate(args) && !args.replace ? [] : unusedArguments(args.variables, templates),
  };
}
