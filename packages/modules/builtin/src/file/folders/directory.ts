import { dirname } from 'node:path';
import {
  absolutePath,
  arg,
  argsInOrder,
  attributeChanges,
  canonical,
  defineState,
  type FileAction,
  type FileReader,
  findOwner,
  hasChanges,
  type InspectContext,
  isDirectory,
  isOpenToOthers,
  makedirsArg,
  modeArg,
  type Owner,
  ownerArgs,
  type Plan,
  patternsArg,
  type ReadOnlyHost,
  recentAccounts,
  refused,
  refuseSystemFolder,
  refuseToAdopt,
  settled,
  type TreeEntry,
  walk,
  windowsArgs,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import type * as z from 'zod';
import { backupPlace, type FileStep, noteNewName, renaming } from '../steps.ts';
import { findStrays, NO_STRAYS, removalSteps } from './strays.ts';

const RECURSE_WORDS = ['user', 'group', 'mode', 'ignore_files', 'ignore_dirs', 'silent'];
const CLEANED = { removed: 'Removed due to clean' };

const directoryArgs = argsInOrder(
  `name user group recurse max_depth dir_mode file_mode makedirs clean exclude_pat follow_symlinks force backupname
  allow_symlink children_only win_owner win_perms win_deny_perms win_inheritance win_perms_reset`,
  {
    name: arg.text.describe('The directory, by its absolute path.'),
    ...ownerArgs,
    mode: modeArg.optional().describe('Stands for both `dir_mode` and `file_mode`.'),
    dir_mode: modeArg.optional().describe('The mode of the directory, and with `recurse` of those under it.'),
    file_mode: modeArg.optional().describe('With `recurse`, the mode of the files under it.'),
    recurse: arg
      .list(arg.text)
      .default([])
      .describe(
        'Which of `user`, `group`, `mode` hold for all under it; also `ignore_files`, `ignore_dirs`, `silent`.',
      ),
    max_depth: arg.integer.optional().describe('How many levels of folders `recurse` enters.'),
    children_only: arg.flag.default(false).describe("Leave the directory's own owner and mode as they are."),
    makedirs: makedirsArg,
    clean: arg.flag.default(false).describe(`Remove all in it that no required file state manages.

It spares what the \`file\` and \`archive\` states that this one requires or watches manage. Of a \`file.recurse\` that is the files it brings. Of any other it is its \`name\` with all under it. A symbolic link is removed, and not entered.`),
    exclude_pat: patternsArg.describe('What `clean` spares: shell patterns, or regular expressions after `E@`.'),
    follow_symlinks: arg.flag
      .default(false)
      .describe('Change what a symbolic link leads to, at `name` or with `recurse` under it, and not the link.'),
    allow_symlink: arg.flag.default(true).describe('Accept a symbolic link to a directory at `name`.'),
    force: arg.flag.default(false).describe('Remove a file or link that is in the way.'),
    backupname: arg.text.nullable().optional().describe('Move a file or link that is in the way to this path.'),
    ...windowsArgs,
    win_perms_reset: arg.ignored(false),
  },
);

type DirectoryArgs = z.output<typeof directoryArgs>;

/** With `isFollowed`, the status is of what the link at the path leads to. */
type Reached = TreeEntry & { readonly isFollowed?: boolean };

type Facts = ReturnType<typeof inspect>;

/** A step with the changes that it makes to one path, which is how Salt lists them. */
interface ListedStep extends FileStep {
  readonly listed?: readonly [path: string, changes: Readonly<Record<string, string | number | undefined>>];
}

/** Salt reads `recurse: False` as no list at all. */
const recursion = ({ recurse }: DirectoryArgs): Set<string> => new Set(recurse.filter((word) => word !== 'False'));

function checkRecursion(words: ReadonlySet<string>): void {
  if ([...words].some((word) => !RECURSE_WORDS.includes(word))) {
    throw new UserError(`Types for "recurse" limited to ${RECURSE_WORDS.map((word) => `"${word}"`).join(', ')}.`);
  }
  if (words.has('ignore_files') && words.has('ignore_dirs')) {
    throw new UserError('Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time.');
  }
}

function followed(files: FileReader, entry: TreeEntry): Reached {
  const status = entry.status.kind === 'symlink' ? files.status(entry.path) : undefined;
  return status ? { ...entry, status, isFollowed: true } : entry;
}

/** For a state that takes a folder from another user, or closes it to them. */
function checkTakeover(args: DirectoryArgs, { files, process: own }: ReadOnlyHost, facts: Facts): void {
  const { path, status, owner, entries } = facts;
  const mode = args.dir_mode ?? args.mode;
  const wanted = status && { uid: owner.uid ?? status.uid, mode: mode ?? status.mode };
  const differs = wanted && (wanted.uid !== status.uid || wanted.mode !== status.mode);
  const closes = differs && isOpenToOthers(status, own.uid) && !isOpenToOthers(wanted, own.uid);
  const adopted = owner.uid === 0 && recursion(args).has('user') ? entries : [];
  const enclosed = closes && !args.children_only && !args.clean ? walk(files, path, () => false) : [];
  for (const entry of [...adopted, ...enclosed]) {
    if (entry.status.kind === 'symlink') refuseToAdopt(files, entry.path);
  }
}

function inspect(args: DirectoryArgs, context: InspectContext) {
  const { files } = context.host;
  const name = absolutePath(args.name, context.host);
  const path = canonical(name);
  if (args.recurse.length > 0) checkRecursion(recursion(args));
  if (args.clean && args.max_depth !== undefined) throw new UserError('Cannot specify both max_depth and clean');
  if (args.clean || recursion(args).size > 0) refuseSystemFolder(files, name, args.clean ? 'clean' : 'change');
  const linkStatus = files.linkStatus(path);
  const found = linkStatus?.kind === 'symlink' && args.allow_symlink ? files.status(path) : linkStatus;
  const status = found?.kind === 'directory' ? found : undefined;
  const strays = status && args.clean ? findStrays(context, path, args.exclude_pat) : NO_STRAYS;
  const doomed = new Set(strays.all.map((entry) => entry.path));
  const isShallow = ({ depth, status }: TreeEntry): boolean =>
    status.kind !== 'directory' || depth <= (args.max_depth ?? depth);
  const entries = status && recursion(args).size > 0 ? walk(files, path, isShallow) : [];
  const isInTheWay = linkStatus !== undefined && status === undefined;
  if (isInTheWay) refuseSystemFolder(files, path, 'remove');

  const facts = {
    path,
    owner: findOwner(recentAccounts(context), args),
    hasParent: linkStatus !== undefined || isDirectory(files, dirname(path)),
    /** The directory, if it is there. */
    status,
    /** What is at the path itself, which may be a link or something in the way. */
    linkStatus,
    backup: isInTheWay && args.backupname !== undefined ? backupPlace(files, path, args.backupname) : undefined,
    entries: entries
      .filter((entry) => isShallow(entry) && !doomed.has(entry.path))
      .map((entry): Reached => (args.follow_symlinks ? followed(files, entry) : entry)),
    strays,
  };
  checkTakeover(args, context.host, facts);
  return facts;
}

/** The comment of a preview. */
export function listChanges(steps: readonly ListedStep[]): string {
  const lines = steps.flatMap(({ listed }) =>
    listed ? Object.entries(listed[1]).map(([what, value]) => `${listed[0]}: ${what} - ${value}\n`) : [],
  );
  return `The following files will be changed:\n${lines.join('')}`;
}

/** The steps that move or remove what is in the way, or why that may not be done. */
function makeWay({ force }: DirectoryArgs, { path, linkStatus, backup }: Facts): FileStep[] | string {
  if (linkStatus === undefined) return [];
  if (backup) {
    if (backup.exists && !force) return `File exists where the backup target ${backup.path} should go`;
    return renaming(path, { action: { do: 'move', from: path, path: backup.path } });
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
  const report: ListedStep = {
    changes: recursion(args).has('silent') ? changes : { [path]: changes, ...changes },
    preview: { [path]: changes },
    listed: [path, changes],
  };
  if (owned.kind !== 'symlink')
    return [{ action: { do: 'attributes', path, attributes: { ...ids, mode } }, ...report }];
  const ofFolder: ListedStep[] = changes.mode ? [{ action: { do: 'attributes', path, attributes: { mode } } }] : [];
  return [...ofFolder, { action: { do: 'linkAttributes', path, attributes: ids }, ...report }];
}

function recursiveSteps(args: DirectoryArgs, { path: root, owner, entries }: Facts): ListedStep[] {
  if (entries.length === 0) return [];
  const words = recursion(args);
  const wanted: Owner = {
    ...(words.has('user') && { user: owner.user, uid: owner.uid }),
    ...(words.has('group') && { group: owner.group, gid: owner.gid }),
  };
  return entries.flatMap(({ path, status, isFollowed }): ListedStep[] => {
    const isFolder = status.kind === 'directory';
    if (words.has(isFolder ? 'ignore_dirs' : 'ignore_files')) return [];
    const hasMode = words.has('mode') && status.kind !== 'symlink';
    const mode = hasMode ? ((isFolder ? args.dir_mode : args.file_mode) ?? args.mode) : undefined;
    const changes = attributeChanges(status, wanted, mode);
    if (!hasChanges(changes)) return [];
    const attributes = { uid: wanted.uid, gid: wanted.gid, mode };
    const action: FileAction = isFollowed
      ? { do: 'attributes', path, attributes }
      : { do: 'linkAttributes', path, root, attributes };
    const origin = words.has('silent') ? { recursion: 'Changes silenced' } : { [path]: changes };
    return [{ action, changes: { ...origin, ...changes }, preview: { [path]: changes }, listed: [path, changes] }];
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

const directory = defineState({
  doc: `Ensures that a directory exists with the given owner and mode, which may hold for all under it, and can remove what no state manages. It enters no folder through a symbolic link.

The mode of a symbolic link at \`name\` goes to its target. The owner goes to the link itself, unless \`follow_symlinks\` is set.

\`clean\` and \`recurse\` refuse \`/\` and top folders such as \`/etc\` or \`/home\`, which is what a name with an empty variable becomes. They take a system folder such as \`/var/log\` only by a name with no slash at its end.`,
  examples: [
    "/srv/www:\n  file.directory:\n    - user: www-data\n    - mode: '0755'",
    `/srv/shop/uploads:
  file.directory:
    - user: shop
    - group: www-data
    - dir_mode: '0750'
    - file_mode: '0640'
    - recurse: [user, group, mode]
    - makedirs: True`,
    `/etc/nginx/conf.d/shop.conf:
  file.managed:
    - source: salt://nginx/shop.conf

/etc/nginx/conf.d:
  file.directory:
    - clean: True
    - require:
      - file: /etc/nginx/conf.d/shop.conf`,
  ],
  args: directoryArgs,
  inspect,
  plan,
  apply: noteNewName,
});

export const states = { directory };
