import {
  ALGORITHMS,
  arg,
  defineFunction,
  expandGlob,
  type FileKind,
  type FileReader,
  type FileStatus,
  findOwner,
  formatMode,
  fullMode,
  groupName,
  isDirectory,
  isFile,
  type ReadOnlyHost,
  userName,
  walk,
} from '@saltern/kit';
import { float, type Loose, UserError } from '@saltern/values';
import * as z from 'zod';
import { listFlags } from '../managed/flags.ts';
import { mustBeAbsolute, mustExist, pathFunction } from './path-function.ts';

/** Salt's words, where they are not ours. */
const KINDS: Partial<Record<FileKind, string>> = { directory: 'dir', symlink: 'link', fifo: 'pipe', character: 'char' };

const following = { follow_symlinks: arg.flag.default(true).describe('Look at what a symbolic link points to.') };

export const algorithmArg = z.enum(ALGORITHMS, `must be one of ${ALGORITHMS.join(', ')}`);

const property = (doc: string, pick: (status: FileStatus, host: ReadOnlyHost) => Loose) =>
  pathFunction(doc, following, (path, { host }, args) => pick(mustExist(host, path, args.follow_symlinks), host));

const isKind = (kind: FileKind, noun: string) =>
  defineFunction({
    doc: `Whether a path is ${noun}.`,
    args: z.object({ name: arg.text.describe('The path on the minion.') }),
    run: ({ name }, { host }) => host.files.status(name)?.kind === kind,
  });

const pathTest = (what: string, test: (files: FileReader, path: string) => boolean) =>
  pathFunction(`Whether ${what}.`, {}, (path, { host }) => test(host.files, path));

const numberOf = (kind: 'user' | 'group', id: 'uid' | 'gid') =>
  defineFunction({
    doc: `A ${kind}'s number, or an empty string if there is no such ${kind}.`,
    args: z.object({ [kind]: arg.text.describe(`The ${kind}'s name.`) }),
    run: (names, { host }) => findOwner(host.accounts, names)[id] ?? '',
  });

const nameOf = (kind: 'user' | 'group', id: 'uid' | 'gid', lookUp: typeof userName) =>
  defineFunction({
    doc: `A ${kind}'s name, or the number itself if no ${kind} has it.`,
    args: z.object({ [id]: arg.integer.describe(`The ${kind}'s number.`) }),
    run: (ids, { host }) => lookUp(host.accounts, ids[id] as number),
  });

export const functions = {
  user_to_uid: numberOf('user', 'uid'),
  group_to_gid: numberOf('group', 'gid'),
  uid_to_user: nameOf('user', 'uid', userName),
  gid_to_group: nameOf('group', 'gid', groupName),
  file_exists: {
    ...pathTest('a path leads to a regular file', isFile),
    examples: ["salt '*' file.file_exists /var/run/reboot-required"],
  },
  directory_exists: {
    ...pathTest('a path leads to a directory', isDirectory),
    examples: ["salt '*' file.directory_exists /srv/shop"],
  },
  path_exists_glob: pathTest('a shell pattern matches any path', (files, path) => expandGlob(files, path).length > 0),
  is_link: pathTest('a path is a symbolic link', (files, path) => files.linkStatus(path)?.kind === 'symlink'),
  is_hardlink: pathTest('a file has more than one name', (files, path) => (files.linkStatus(path)?.links ?? 0) > 1),
  is_fifo: isKind('fifo', 'a named pipe'),
  is_blkdev: isKind('block', 'a block device'),
  is_chrdev: isKind('character', 'a character device'),
  get_mode: {
    ...property("A path's permissions, such as `0644`.", ({ mode }) => formatMode(mode)),
    examples: ["salt '*' file.get_mode /etc/shadow"],
  },
  get_uid: property("The number of a path's owner.", ({ uid }) => uid),
  get_gid: property("The number of a path's group.", ({ gid }) => gid),
  get_user: property("The name of a path's owner.", ({ uid }, { accounts }) => userName(accounts, uid)),
  get_group: property("The name of a path's group.", ({ gid }, { accounts }) => groupName(accounts, gid)),
  stats: {
    ...pathFunction(
      "A path's type, owner, mode, size and times.",
      { hash_type: algorithmArg.optional().describe('Also give this digest of it, as `sum`.'), ...following },
      (path, { host }, { hash_type, follow_symlinks }) => {
        const status = mustExist(host, path, follow_symlinks);
        const sum = hash_type && (isFile(host.files, path) ? host.files.digest(path, hash_type) : 'File not found');
        return {
          inode: status.inode,
          uid: status.uid,
          gid: status.gid,
          group: groupName(host.accounts, status.gid),
          user: userName(host.accounts, status.uid),
          atime: float(status.accessedMs / 1000),
          mtime: float(status.modifiedMs / 1000),
          ctime: float(status.changedMs / 1000),
          size: status.size,
          mode: formatMode(status.mode),
          type: KINDS[status.kind] ?? status.kind,
          target: host.files.realPath(path, 'any'),
          sum,
        };
      },
    ),
    examples: ['salt web1 file.stats /etc/passwd'],
  },
  lstat: pathFunction('The fields of `lstat` for a path, or none if it does not exist.', {}, (path, { host }) => {
    const status = host.files.linkStatus(mustBeAbsolute(path, host));
    if (status === undefined) return {};
    return {
      st_atime: float(status.accessedMs / 1000),
      st_ctime: float(status.changedMs / 1000),
      st_gid: status.gid,
      st_mode: fullMode(status),
      st_mtime: float(status.modifiedMs / 1000),
      st_nlink: status.links,
      st_size: status.size,
      st_uid: status.uid,
    };
  }),
  statvfs: pathFunction('The blocks and inodes of the file system that a path lies on.', {}, (path, { host }) => {
    const { bavail, bfree, blocks, bsize, ffree, files } = host.files.space(mustBeAbsolute(path, host));
    const inodes = { f_favail: ffree, f_ffree: ffree, f_files: files };
    return { f_bavail: bavail, f_bfree: bfree, f_blocks: blocks, f_bsize: bsize, ...inodes, f_frsize: bsize };
  }),
  access: pathFunction(
    'Whether the minion may use a path.',
    {
      mode: z.enum(['f', 'r', 'w', 'x'], 'must be f, r, w or x').describe('It exists, or may be read, written or run.'),
    },
    (path, { host }, { mode }) => {
      const ways = { r: 'read', w: 'write', x: 'execute' } as const;
      const found = host.files.status(mustBeAbsolute(path, host)) !== undefined;
      return found && (mode === 'f' || host.files.mayAccess(path, ways[mode]));
    },
  ),
  readlink: {
    ...pathFunction(
      'What a symbolic link points to.',
      { canonicalize: arg.flag.default(false).describe('Follow every link, and give the absolute path.') },
      (path, { host }, { canonicalize }) => {
        const isLink = host.files.linkStatus(mustBeAbsolute(path, host, 'Path to link'))?.kind === 'symlink';
        if (!isLink) throw new UserError('A valid link was not specified.');
        return canonicalize ? host.files.realPath(path, 'any') : host.files.linkTarget(path);
      },
    ),
    examples: ["salt '*' file.readlink /opt/app/current"],
  },
  readdir: {
    ...pathFunction('The names in a directory, after `.` and `..`.', {}, (path, { host }) => {
      if (!isDirectory(host.files, mustBeAbsolute(path, host)))
        throw new UserError('A valid directory was not specified.');
      return ['.', '..', ...host.files.list(path)];
    }),
    examples: ['salt web1 file.readdir /etc/nginx/sites-enabled'],
  },
  diskusage: {
    ...pathFunction('The bytes of a file, or of all files under a directory.', {}, (path, { host }) => {
      const status = host.files.status(path);
      if (status?.kind !== 'directory') return status?.size ?? 0;
      const files = walk(host.files, path).filter((entry) => entry.status.kind === 'file');
      const sizes = new Map(files.map(({ status }) => [`${status.device} ${status.inode}`, status.size]));
      return [...sizes.values()].reduce((sum, size) => sum + size, 0);
    }),
    examples: ["salt '*' file.diskusage /var/log"],
  },
  lsattr: pathFunction('The flags that `lsattr` shows, under the path.', {}, async (path, { host }) => {
    mustExist(host, path);
    return { [path]: [...(await listFlags(host, path))] };
  }),
};
