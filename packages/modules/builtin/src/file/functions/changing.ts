import { basename, dirname, join } from 'node:path';
import {
  arg,
  type Context,
  copyTree,
  defineFunction,
  expandHome,
  type FileAttributes,
  findOwner,
  formatMode,
  isDirectory,
  isWithin,
  makeFolders,
  modeArg,
  move,
  ownerArgs,
  passOnSecrets,
  perform,
  refuseSystemFolder,
  removablePath,
  replaceByCopy,
  withoutEndSlash,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { pruningArgs, surveyPruning } from '../folders/tidy.ts';
import { flagsArg, setFlags } from '../managed/flags.ts';
import { timeArgs, touching } from '../presence.ts';
import { mustBeAbsolute, mustExist, pathFunction } from './path-function.ts';

const folderArgs = { ...ownerArgs, mode: modeArg.optional().describe('The mode of the folders that are made.') };
const endArgs = { src: arg.text.describe('The path on the minion.'), dst: arg.text.describe('Where it goes.') };
const user = arg.text.describe('The owner, by name or number.');
const group = arg.text.describe('The group, by name or number.');

function attributesOf({ host }: Context, args: z.output<z.ZodObject<typeof folderArgs>>): FileAttributes {
  const { uid, gid, missing } = findOwner(host.accounts, args);
  if (missing) throw new UserError(missing.trim());
  return { uid, gid, mode: args.mode };
}

/** Salt returns what is wrong, and does not fail. */
const ownerChanger = (doc: string, shape: Record<string, typeof user>, follows: boolean) =>
  pathFunction(doc, shape, (path, { host }, names) => {
    const owner = findOwner(host.accounts, names);
    const faults = [
      owner.user !== undefined && owner.uid === undefined ? 'User does not exist\n' : '',
      owner.group !== undefined && owner.gid === undefined ? 'Group does not exist\n' : '',
      host.files.linkStatus(path) ? '' : 'File not found',
    ].join('');
    if (faults) return faults;
    if (follows && host.files.status(path)) host.files.setAttributes(path, owner);
    else host.files.setLinkAttributes(path, owner);
    return null;
  });

const folderMaker = (key: string, doc: string, mode = folderArgs.mode as z.ZodType<number | undefined>) =>
  defineFunction({
    doc,
    args: z.object({ [key]: arg.text.describe('The directory.'), ...folderArgs, mode }),
    run(args: Record<string, unknown>, context) {
      makeFolders(context.host.files, expandHome(args[key] as string, context.host), attributesOf(context, args));
      return true;
    },
  });

function rename(context: Context, src: string, dst: string): true {
  const { host } = context;
  const [from, to] = [removablePath(mustBeAbsolute(src, host), host), expandHome(dst, host)];
  passOnSecrets(context, from, to);
  host.files.rename(from, to);
  return true;
}

export const functions = {
  mkdir: {
    ...folderMaker('dir_path', 'Makes a directory and its missing parents.'),
    examples: ["salt '*' file.mkdir /srv/shop/uploads user=shop mode=750"],
  },
  makedirs_perms: folderMaker(
    'name',
    'As `file.mkdir`, with the mode 0755 by default.',
    modeArg.default(0o755).describe('The mode.'),
  ),
  makedirs: pathFunction(
    'Makes the missing folders above a path. End it in a slash to have its last part made too.',
    folderArgs,
    (path, context, args) => {
      const folder = path.endsWith('/') ? withoutEndSlash(path) : dirname(path);
      if (isDirectory(context.host.files, folder)) return `Directory '${folder}' already exists`;
      makeFolders(context.host.files, folder, attributesOf(context, args));
      return null;
    },
  ),
  rmdir: pathFunction(
    'Removes a directory if it is empty, and tells whether it did.',
    {
      recurse: pruningArgs.recurse,
      verbose: arg.flag.default(false).describe('Also tell what was removed.'),
      older_than: pruningArgs.older_than,
    },
    (path, { host }, { recurse, verbose, older_than }) => {
      const root = withoutEndSlash(mustBeAbsolute(path, host));
      if (!isDirectory(host.files, root)) throw new UserError('A valid directory was not specified.');
      if (recurse) refuseSystemFolder(host.files, path, 'tidy');
      const { empty: deleted, errors } = surveyPruning(host.files, root, recurse, older_than);
      if (deleted.includes(root)) refuseSystemFolder(host.files, root, 'remove');
      for (const folder of deleted) host.files.removeDirectory(folder);
      const result = recurse ? errors.length === 0 : deleted.length > 0;
      return verbose ? { deleted, errors, result } : result;
    },
  ),
  copy: defineFunction({
    doc: 'Copies a file or directory with its owner and mode.',
    examples: ['salt web1 file.copy /etc/nginx /root/nginx.before recurse=True'],
    args: z.object({
      ...endArgs,
      // Trees back a file up with this function as its `check_cmd`, which adds a path. To Salt, that is true.
      recurse: z
        .preprocess((given) => (typeof given === 'string' && given.startsWith('/') ? true : given), arg.flag)
        .meta({ type: 'boolean' })
        .default(false)
        .describe('Allow a directory.'),
      remove_existing: arg.flag.default(false).describe('First remove a directory that is at `dst`.'),
    }),
    run({ src, dst, recurse, remove_existing }, context) {
      const { host } = context;
      const [from, to] = [src, dst].map((path) => host.files.realPath(mustBeAbsolute(path, host))) as [string, string];
      if (host.files.status(from) === undefined) throw new UserError(`No such file or directory '${src}'`);
      if (isDirectory(host.files, from) || isDirectory(host.files, to)) {
        if (!recurse) throw new UserError('Cannot copy overwriting a directory without recurse flag set to true!');
        if (isWithin(to, from) || isWithin(from, to)) throw new UserError(`${src} and ${dst} lie one in the other`);
        makeFolders(host.files, dirname(to));
      }
      const replaces = isDirectory(host.files, from) && (remove_existing || !host.files.status(to));
      if (replaces) refuseSystemFolder(host.files, to, 'remove');
      passOnSecrets(context, from, to);
      (replaces ? replaceByCopy : copyTree)(host.files, from, to, { keepsOwner: host.process.uid === 0 });
      return true;
    },
  }),
  rename: defineFunction({
    doc: 'Renames a file or directory within its file system.',
    args: z.object(endArgs),
    run: ({ src, dst }, context) => rename(context, src, dst),
  }),
  move: defineFunction({
    doc: 'Moves a file or directory, into `dst` if that is a directory, also to another file system.',
    examples: ['salt web1 file.move /srv/shop/old.log /var/backups/'],
    args: z.object({
      ...endArgs,
      disallow_copy_and_unlink: arg.flag.default(false).describe('Do as `file.rename` does.'),
    }),
    run({ src, dst, disallow_copy_and_unlink }, context) {
      if (disallow_copy_and_unlink) return rename(context, src, dst);
      const { host } = context;
      const [from, to] = [removablePath(mustBeAbsolute(src, host), host), mustBeAbsolute(dst, host)];
      const path = isDirectory(host.files, to) ? join(to, basename(from)) : to;
      const kinds = [from, path].map((end) => host.files.linkStatus(end)?.kind);
      if (kinds[1] && kinds.includes('directory')) {
        throw new UserError(`Unable to move '${from}' to '${to}': Destination path '${path}' already exists`);
      }
      passOnSecrets(context, from, path);
      move(host.files, from, path);
      return { result: true, comment: `'${src}' moved to '${to}'` };
    },
  }),
  symlink: defineFunction({
    doc: 'Makes a symbolic link.',
    examples: ["salt '*' file.symlink /opt/app/2.1 /opt/app/current force=True"],
    args: z.object({
      src: arg.text.describe('What it points to.'),
      path: arg.text.describe('The link, by its absolute path.'),
      force: arg.flag.default(false).describe('Replace a file or another link.'),
      atomic: arg.flag.default(false).describe('The same, since a link is always put in place in one step.'),
      follow_symlinks: arg.flag.default(true).describe('Makes no difference: a link at `path` is never followed.'),
    }),
    run({ src, path, force, atomic }, { host }) {
      const link = mustBeAbsolute(path, host, 'Link path');
      const kind = host.files.linkStatus(link)?.kind;
      if (kind === 'symlink' && host.files.linkTarget(link) === src) return true;
      const obstacle = kind === 'symlink' ? 'Found existing symlink' : 'Existing path is not a symlink';
      if (kind && !force && !atomic) throw new UserError(`${obstacle}: ${link}`);
      host.files.makeSymlink(link, src);
      return true;
    },
  }),
  link: defineFunction({
    doc: 'Makes a hard link.',
    args: z.object({ src: arg.text.describe('The file.'), path: arg.text.describe('Its new name.') }),
    run({ src, path }, context) {
      const { host } = context;
      if (host.files.linkStatus(path)) throw new UserError(`Could not create '${path}': it exists`);
      const target = mustBeAbsolute(src, host);
      passOnSecrets(context, target, path);
      host.files.makeHardLink(path, target);
      return true;
    },
  }),
  chattr: defineFunction({
    doc: 'Adds or removes flags of files with `chattr`.',
    args: z.object({
      files: arg.list(arg.text).describe('The paths on the minion.'),
      operator: z.enum(['add', 'remove'], 'must be add or remove').describe('`add` or `remove`.'),
      attributes: flagsArg.describe('The letters of the flags, such as `i`.'),
      flags: z
        .string()
        .regex(/^[RVf]+$/, 'must be letters of R, V and f')
        .optional()
        .describe('Options: `R` for all under a folder.'),
      version: arg.integer.optional().describe("The files' generation number."),
    }),
    rest: 'files',
    async run({ files, operator, attributes, flags, version }, { host }) {
      const [from, to] = operator === 'add' ? ['', attributes] : [attributes, ''];
      const options = [...(flags ? [`-${flags}`] : []), ...(version === undefined ? [] : ['-v', String(version)])];
      for (const path of files) await setFlags(host, path, from, to, options);
      return true;
    },
  }),
  remove: {
    ...pathFunction(
      'Removes a file, a link or a whole directory, and tells whether one was there.',
      {},
      (given, { host }) => {
        const path = removablePath(mustBeAbsolute(given, host), host);
        const existed = host.files.linkStatus(path) !== undefined;
        host.files.remove(path);
        return existed;
      },
    ),
    examples: ["salt '*' file.remove /srv/shop/maintenance.html"],
  },
  touch: defineFunction({
    doc: 'Creates an empty file, or sets the times of one that exists.',
    examples: ["salt '*' file.touch /srv/shop/maintenance.html"],
    args: z.object({ name: arg.text.describe('The path on the minion.'), ...timeArgs }),
    run: (args, context) => perform(context, [touching(expandHome(args.name, context.host), args)]).then(() => true),
  }),
  set_mode: {
    ...pathFunction(
      "Sets a path's permissions, and returns them.",
      { mode: modeArg.describe('In octal.') },
      (path, { host }, { mode }) => {
        mustExist(host, path);
        host.files.setAttributes(path, { mode });
        return formatMode(mode);
      },
    ),
    examples: ["salt '*' file.set_mode /srv/shop/shop.conf 640"],
  },
  chown: {
    ...ownerChanger('Sets the owner and group. It returns nothing, or what is wrong.', { user, group }, true),
    examples: ["salt '*' file.chown /srv/shop/shop.conf shop www-data"],
  },
  lchown: ownerChanger('As `file.chown`, for a symbolic link itself.', { user, group }, false),
  chgrp: ownerChanger('Sets the group. It returns nothing, or what is wrong.', { group }, true),
};
