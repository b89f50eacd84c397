import { dirname, join, normalize } from 'node:path';
import { type Mapping, UserError } from '@saltern/data';
import { arg, type FileStatus, type InspectContext } from '@saltern/engine';
import type { RenderedText } from '@saltern/template';
import * as z from 'zod';
import { writingArgs } from '../managed/arguments.ts';
import { type Content, contentChange } from '../managed/compare.ts';
import { unusedArguments } from '../managed/contents.ts';
import { defaultFileMode } from '../managed/write.ts';
import { findOwner, modeArg, modeOrKeepArg, type Owner, ownerArgs } from '../ownership.ts';
import { absolutePath, withoutEndSlash } from '../paths.ts';
import type { Source } from '../sources/source.ts';
import { renderSource, templateArgs, usesTemplate } from '../sources/template.ts';
import { patternsArg } from './patterns.ts';
import { chooseFrom, listFolder, type SourceFolder } from './source-tree.ts';
import { claim, findStrays, NO_STRAYS, type Strays } from './strays.ts';

export const recurseArgs = z.object({
  name: arg.text.describe('The directory to fill, by its absolute path.'),
  source: arg.list(arg.text).describe('A salt:// folder; of a list, the first that exists.'),
  ...ownerArgs,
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
  clean: arg.flag.default(false).describe('Remove what neither the source nor a required file state has.'),
  ...writingArgs,
  variables: arg.mapping.default(new Map()).describe('Any other argument is a variable for the templates.'),
});

export type RecurseArgs = z.output<typeof recurseArgs>;

export interface Existing {
  readonly path: string;
  readonly old?: FileStatus;
}

export interface FileFacts extends Existing {
  readonly mode?: number;
  /** Present if the file must be written. */
  readonly change?: { readonly content: Content; readonly diff: string };
  readonly rendered?: RenderedText;
}

export interface LinkFacts extends Existing {
  readonly target: string;
  readonly oldTarget?: string;
}

export interface RecurseFacts {
  readonly root: Existing;
  readonly owner: Owner;
  readonly folders: readonly Existing[];
  readonly files: readonly FileFacts[];
  readonly links: readonly LinkFacts[];
  readonly strays: Strays;
  readonly unused: readonly string[];
}

async function firstFolder({ source }: RecurseArgs, context: InspectContext): Promise<SourceFolder> {
  for (const url of source) {
    const folder = await listFolder(context, url);
    if (folder) return folder;
  }
  throw new UserError('Recurse failed: none of the specified sources were found');
}

async function inspectFile(
  args: RecurseArgs,
  context: InspectContext,
  from: { readonly saltenv: string; readonly path: string },
  { path, old }: Existing,
): Promise<FileFacts> {
  const url = `salt://${from.path}`;
  const file = await context.files.find(from.saltenv, from.path);
  if (file === undefined) throw new UserError(`Source file ${url} not found in saltenv '${from.saltenv}'`);
  const given = args.file_mode === 'keep' ? file.mode : args.file_mode;
  const mode = given ?? (old?.kind === 'file' ? undefined : defaultFileMode());
  if (old && !args.replace && old.kind !== 'directory') return { path, old, mode };
  const source: Source = { url, location: { kind: 'tree', ...from }, fetch: async () => file };
  const variables: Mapping = new Map([
    ['name', path],
    ['user', args.user ?? null],
    ['group', args.group ?? null],
    ...args.variables,
  ]);
  const rendered = usesTemplate(args) ? await renderSource(context, source, args, variables) : undefined;
  const content = rendered ? Buffer.from(rendered.text) : source;
  const replaced = old?.kind === 'directory' ? undefined : old;
  const diff = await contentChange(context, { path, content, showsChanges: args.show_changes }, replaced);
  return { path, old, mode, rendered, change: diff === undefined ? undefined : { content, diff } };
}

export async function inspectRecurse(args: RecurseArgs, context: InspectContext): Promise<RecurseFacts> {
  const { files: disk, accounts } = context.host;
  if (args.variables.has('mode')) {
    throw new UserError("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.");
  }
  const name = withoutEndSlash(normalize(absolutePath(args.name, context.host)));
  const root = { path: name, old: disk.status(name) };
  if (root.old && root.old.kind !== 'directory') throw new UserError(`The path ${name} exists and is not a directory`);
  if (args.clean && disk.realPath(name) === '/') throw new UserError('Refusing to clean "/"');
  const source = await firstFolder(args, context);
  const chosen = chooseFrom(source, args);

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
  for (const path of chosen.files) {
    files.push(await inspectFile(args, context, { saltenv: source.saltenv, path: source.prefix + path }, look(path)));
  }
  const links = Array.from(chosen.symlinks, ([relativePath, target]) => {
    const { path, old } = look(relativePath);
    return { path, old, target, oldTarget: old?.kind === 'symlink' ? disk.linkTarget(path) : undefined };
  });
  const managed = [...folders, ...files, ...links].map(({ path }) => path);
  claim(context, [name, ...managed]);
  const templates = files.flatMap(({ rendered }) => rendered ?? []);
  return {
    root,
    owner: findOwner(accounts, args),
    folders,
    files,
    links,
    strays: args.clean && root.old ? findStrays(context, name, args.exclude_pat, managed) : NO_STRAYS,
    unused: usesTemplate(args) && !args.replace ? [] : unusedArguments(args.variables, templates),
  };
}
