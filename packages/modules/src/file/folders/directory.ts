import { dirname, resolve } from 'node:path';
import { UserError } from '@saltern/data';
import { arg, defineState, type FileStatus, type InspectContext, type Plan, refused, settled } from '@saltern/engine';
import * as z from 'zod';
import {
  attributeChanges,
  findOwner,
  hasChanges,
  makedirsArg,
  modeArg,
  type Owner,
  ownerArgs,
  recentAccounts,
} from '../ownership.ts';
import { absolutePath, canonical, isDirectory, type TreeEntry, walk } from '../paths.ts';
import { applyFileStep, type FileStep } from '../steps.ts';
import { patternsArg } from './patterns.ts';
import { findStrays, NO_STRAYS, removalSteps, type Strays } from './strays.ts';

const RECURSE_WORDS = ['user', 'group', 'mode', 'ignore_files', 'ignore_dirs', 'silent'];
const CLEANED = { removed: 'Removed due to clean' };

const directoryArgs = z.object({
  name: arg.text.describe('The directory, by its absolute path.'),
  ...ownerArgs,
  mode: modeArg.optional().describe('Stands for both `dir_mode` and `file_mode`.'),
  dir_mode: modeArg.optional().describe('The mode of the directory, and with `recurse` of those under it.'),
  file_mode: modeArg.optional().describe('With `recurse`, the mode of the files under it.'),
  recurse: arg
    .list(arg.text)
    .default([])
    .describe('Which of `user`, `group`, `mode` hold for all under it; also `ignore_files`, `ignore_dirs`, `silent`.'),
  max_depth: arg.integer.optional().describe('How many levels of folders `recurse` enters.'),
  children_only: arg.flag.default(false).describe("Leave the directory's own owner and mode as they are."),
  makedirs: makedirsArg,
  clean: arg.flag.default(false).describe('Remove all in it that no required file state manages.'),
  exclude_pat: patternsArg.describe('What `clean` spares: shell patterns, or regular expressions after `E@`.'),
  follow_symlinks: arg.flag.default(false).describe('If `name` is a symbolic link, give its target the owner.'),
  allow_symlink: arg.flag.default(true).describe('Accept a symbolic link to a directory at `name`.'),
  force: arg.flag.default(false).describe('Remove a file or link that is in the way.'),
  backupname: arg.text.optional().describe('Move a file or link that is in the way to this path.'),
});

type DirectoryArgs = z.output<typeof directoryArgs>;

interface Facts {
  readonly path: string;
  readonly owner: Owner;
  readonly hasParent: boolean;
  /** The directory, if it is there. */
  readonly status?: FileStatus;
  /** What is at the path itself, which may be a link or something in the way. */
  readonly linkStatus?: FileStatus;
  readonly backupExists: boolean;
  readonly entries: readonly TreeEntry[];
  readonly strays: Strays;
}

/** A step with the changes that it makes to one path, which is how Salt lists them. */
export interface ListedStep extends FileStep {
  readonly listed?: readonly [path: string, changes: Readonly<Record<string, string | number | undefined>>];
}

/** Salt reads `recurse: False` as no list at all. */
const recursion = ({ recurse }: DirectoryArgs): Set<string> => new Set(recurse.filter((word) => word !== 'False'));

function checkArguments(args: DirectoryArgs): void {
  if (args.recurse.length > 0) checkRecursion(recursion(args));
  if (args.clean && args.max_depth !== undefined) throw new UserError('Cannot specify both max_depth and clean');
}

function checkRecursion(words: ReadonlySet<string>): void {
  if ([...words].some((word) => !RECURSE_WORDS.includes(word))) {
    throw new UserError(`Types for "recurse" limited to ${RECURSE_WORDS.map((word) => `"${word}"`).join(', ')}.`);
  }
  if (words.has('ignore_files') && words.has('ignore_dirs')) {
    throw new UserError('Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time.');
  }
}

function inspect(args: DirectoryArgs, context: InspectContext): Facts {
  const { files } = context.host;
  const path = canonical(absolutePath(args.name, context.host));
  checkArguments(args);
  if (args.clean && files.realPath(path) === '/') throw new UserError('Refusing to clean "/"');
  const linkStatus = files.linkStatus(path);
  const found = linkStatus?.kind === 'symlink' && args.allow_symlink ? files.status(path) : linkStatus;
  const status = found?.kind === 'directory' ? found : undefined;
  const strays = status && args.clean ? findStrays(context, path, args.exclude_pat) : NO_STRAYS;
  const doomed = new Set(strays.all.map((entry) => entry.path));
  const isShallow = ({ depth, status }: TreeEntry): boolean =>
    status.kind !== 'directory' || depth <= (args.max_depth ?? depth);
  const entries = status && recursion(args).size > 0 ? walk(files, path, isShallow) : [];
  return {
    path,
    owner: findOwner(recentAccounts(context), args),
    hasParent: linkStatus !== undefined || isDirectory(files, dirname(path)),
    status,
    linkStatus,
    backupExists:
      args.backupname !== undefined && files.linkStatus(resolve(dirname(path), args.backupname)) !== undefined,
    entries: entries.filter((entry) => isShallow(entry) && !doomed.has(entry.path)),
    strays,
  };
}

/** The comment of a preview. */
export function listChanges(steps: readonly ListedStep[]): string {
  const lines = steps.flatMap(({ listed }) =>
    listed ? Object.entries(listed[1]).map(([what, value]) => `${listed[0]}: ${what} - ${value}\n`) : [],
  );
  return `The following files will be changed:\n${lines.join('')}`;
}

/** The steps that move or remove what is in the way, or why that may not be done. */
function makeWay({ force, backupname }: DirectoryArgs, { path, linkStatus, backupExists }: Facts): FileStep[] | string {
  if (linkStatus === undefined) return [];
  if (backupname !== undefined) {
    const backup = resolve(dirname(path), backupname);
    if (backupExists && !force) return `File exists where the backup target ${backup} should go`;
    return [{ action: { do: 'remove', path: backup } }, { action: { do: 'move', from: path, path: backup } }];
  }
  const noun = linkStatus.kind === 'symlink' ? 'Symlink' : 'File';
  if (!force) return `Specified location ${path} exists and is a ${noun.toLowerCase()}`;
  const [changes, preview] = ['was', 'would be'].map((verb) => ({ forced: `${noun} ${verb} forcibly replaced` }));
  return [{ action: { do: 'remove', path }, changes, preview }];
}

function planCreation(args: DirectoryArgs, facts: Facts): Plan<ListedStep> {
  const { path, owner, hasParent } = facts;
  const clearing = makeWay(args, facts);
  if (typeof clearing === 'string') return refused(clearing);
  const attributes = { uid: owner.uid, gid: owner.gid, mode: args.dir_mode ?? args.mode };
  const created = { directory: 'new' };
  const steps: ListedStep[] = [
    ...clearing,
    { action: { do: 'folders', path, attributes }, changes: { [path]: created }, listed: [path, created] },
  ];
  const unmet = owner.missing ?? (hasParent || args.makedirs ? undefined : `No directory to create ${path} in`);
  return { steps, would: listChanges(steps), did: '', unmet };
}

function ownSteps(args: DirectoryArgs, { path, owner, status, linkStatus }: Facts): ListedStep[] {
  if (args.children_only || status === undefined) return [];
  // Whoever may plant a link at the path must not be given what it points to.
  const owned = args.follow_symlinks ? status : (linkStatus ?? status);
  const mode = args.dir_mode ?? args.mode;
  const changes = attributeChanges({ ...owned, mode: status.mode }, owner, mode);
  if (!hasChanges(changes)) return [];
  const ids = { uid: owner.uid, gid: owner.gid };
  const isOfLink = owned.kind === 'symlink';
  return [
    ...(isOfLink && changes.mode ? [{ action: { do: 'attributes', path, attributes: { mode } } } as const] : []),
    {
      action: isOfLink
        ? { do: 'linkAttributes', path, attributes: ids }
        : { do: 'attributes', path, attributes: { ...ids, mode } },
      changes: recursion(args).has('silent') ? changes : { [path]: changes, ...changes },
      preview: { [path]: changes },
      listed: [path, changes],
    },
  ];
}

function recursiveSteps(args: DirectoryArgs, { path: root, owner, entries }: Facts): ListedStep[] {
  if (entries.length === 0) return [];
  const words = recursion(args);
  const wanted: Owner = {
    ...(words.has('user') && { user: owner.user, uid: owner.uid }),
    ...(words.has('group') && { group: owner.group, gid: owner.gid }),
  };
  return entries.flatMap(({ path, status }): ListedStep[] => {
    const isFolder = status.kind === 'directory';
    if (words.has(isFolder ? 'ignore_dirs' : 'ignore_files')) return [];
    const hasMode = words.has('mode') && status.kind !== 'symlink';
    const mode = hasMode ? ((isFolder ? args.dir_mode : args.file_mode) ?? args.mode) : undefined;
    const changes = attributeChanges(status, wanted, mode);
    if (!hasChanges(changes)) return [];
    const action = {
      do: 'linkAttributes',
      path,
      root,
      attributes: { uid: wanted.uid, gid: wanted.gid, mode },
    } as const;
    const reported = words.has('silent')
      ? { recursion: 'Changes silenced', ...changes }
      : { [path]: changes, ...changes };
    return [{ action, changes: reported, preview: { [path]: changes }, listed: [path, changes] }];
  });
}

function cleaningSteps({ path: root, strays }: Facts): ListedStep[] {
  if (strays.all.length === 0) return [];
  const reports = strays.all.map(({ path }): ListedStep => ({ changes: { [path]: CLEANED }, listed: [path, CLEANED] }));
  return [...removalSteps(root, strays), ...reports, { changes: { removed: strays.outermost }, preview: {} }];
}

function plan(args: DirectoryArgs, facts: Facts): Plan<ListedStep> {
  const { path, status, strays, owner } = facts;
  if (status === undefined) return planCreation(args, facts);
  const steps = [...recursiveSteps(args, facts), ...ownSteps(args, facts), ...cleaningSteps(facts)];
  if (steps.length === 0) return settled(`The directory ${path} is in the correct state`);
  const updated = `Directory ${path}${args.children_only ? '/*' : ''} updated`;
  const did = strays.all.length > 0 ? `Files cleaned from directory ${path}` : updated;
  return { steps, would: listChanges(steps), did, unmet: owner.missing };
}

export const directory = defineState({
  doc:
    'Ensures that a directory exists with the given owner and mode, which may hold for all under it, and can remove ' +
    'what no state manages. Symbolic links under it are never followed.',
  args: directoryArgs,
  inspect,
  plan,
  apply: applyFileStep,
});
