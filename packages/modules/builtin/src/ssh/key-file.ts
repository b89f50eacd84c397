import { dirname, relative, resolve } from 'node:path';
import {
  type EditedLines,
  type FileAttributes,
  isDirectory,
  type ReadOnlyHost,
  readTextFile,
  type Steps,
  step,
  type TextFile,
} from '@saltern/kit';
import { UserError } from '@saltern/values';

/** An authorized_keys or known_hosts file, which root often edits in a folder that its user controls. */
export interface KeyFile {
  readonly file: TextFile;
  readonly newFolder: FileAttributes;
  readonly newFile: FileAttributes;
  /** Under SELinux, sshd cannot read a file that only has the label of the folder that it was made in. */
  readonly toLabel?: readonly string[];
}

/** The folders that lead to a path, from the root down. */
const foldersAbove = (path: string): string[] =>
  dirname(path) === path ? [] : [...foldersAbove(dirname(path)), dirname(path)];

/** The Host follows root's own links, but in a folder of theirs users can move one to where it does harm. */
function refuseWayOut({ files, process }: ReadOnlyHost, path: string): void {
  const open = foldersAbove(path).find((folder) => {
    const status = files.status(folder);
    return status !== undefined && (status.uid !== 0 || (status.mode & 0o022) !== 0);
  });
  if (open === undefined || process.uid !== 0) return;
  const real = files.realPath(path);
  if (dirname(real) !== dirname(resolve(files.realPath(open), relative(open, path)))) {
    throw new UserError(`Refusing to follow a symbolic link from ${path} to ${real}`);
  }
}

export function openSystemKeyFile(host: ReadOnlyHost, path: string): KeyFile {
  const { files, commands } = host;
  refuseWayOut(host, path);
  const file = readTextFile(files, path);
  const needsLabel = file.bytes === undefined && commands.which('restorecon');
  const toLabel = needsLabel
    ? [...foldersAbove(path).filter((folder) => !isDirectory(files, folder)), path]
    : undefined;
  return { file, newFolder: {}, newFile: { mode: 0o644 }, toLabel };
}

/** `config` is relative to the home, and may hold sshd's `%u`, `%h` and `%%`. `undefined` without the user or home. */
export function openUserKeyFile(host: ReadOnlyHost, name: string, config: string): KeyFile | undefined {
  const user = host.accounts.user(name);
  if (user === undefined) return undefined;
  const tokens: Record<string, string> = { '%u': user.name, '%h': user.home, '%%': '%' };
  const expanded = config.replace(/%.?/g, (token) => {
    if (tokens[token] === undefined) throw new UserError(`AuthorizedKeysFile path: unknown token character "${token}"`);
    return tokens[token];
  });
  const path = resolve('/', user.home, expanded);
  const isAtHome = foldersAbove(path).includes(resolve('/', user.home));
  if (isAtHome && !isDirectory(host.files, user.home)) return undefined;
  const owner = { uid: user.uid, gid: user.gid };
  const newFolder = isAtHome ? { ...owner, mode: 0o700 } : {};
  return { ...openSystemKeyFile(host, path), newFolder, newFile: { ...owner, mode: 0o600 } };
}

export const saveKeyFile = ({ file, newFolder, newFile, toLabel }: KeyFile, lines: EditedLines): Steps => [
  step.folder(dirname(file.path), newFolder),
  step.edit(file, lines, newFile),
  // Only what is new gets a label, and goes with it.
  toLabel && { ...step.run(['restorecon', ...toLabel]), touches: [], pretend() {} },
];
