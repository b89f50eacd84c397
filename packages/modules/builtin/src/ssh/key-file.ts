import { dirname, relative, resolve } from 'node:path';
import type { FileAttributes, FileReader, Host, ReadOnlyHost } from '@saltern/kit';
import * as text from '@saltern/kit';
import { isDirectory, runOrFail } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { ownIds } from '../file/ownership.ts';

/** An authorized_keys or known_hosts file, which root often edits in a folder that its user controls. */
export interface KeyFile {
  readonly file: text.TextFile;
  readonly newFolder: FileAttributes;
  readonly newFile: FileAttributes;
}

/** The folders that lead to a path, from the root down. */
const foldersAbove = (path: string): string[] =>
  dirname(path) === path ? [] : [...foldersAbove(dirname(path)), dirname(path)];

/** The Host follows root's own links, but in a folder of theirs users can move one to where it does harm. */
function refuseWayOut(files: FileReader, path: string): void {
  const open = foldersAbove(path).find((folder) => {
    const status = files.status(folder);
    return status !== undefined && (status.uid !== 0 || (status.mode & 0o022) !== 0);
  });
  if (open === undefined || ownIds().uid !== 0) return;
  const real = files.realPath(path);
  if (dirname(real) !== dirname(resolve(files.realPath(open), relative(open, path)))) {
    throw new UserError(`Refusing to follow a symbolic link from ${path} to ${real}`);
  }
}

export function openSystemKeyFile({ files }: ReadOnlyHost, path: string): KeyFile {
  refuseWayOut(files, path);
  return { file: text.readTextFile(files, path), newFolder: {}, newFile: { mode: 0o644 } };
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

export async function saveKeyFile({ files, commands }: Host, keyFile: KeyFile, lines: text.EditedLines): Promise<void> {
  const { file, newFolder, newFile } = keyFile;
  const folders = foldersAbove(file.path).filter((folder) => !isDirectory(files, folder));
  for (const folder of folders) files.makeDirectory(folder, newFolder);
  text.saveTextFile(files, text.withLines(file, lines), newFile);
  // Under SELinux, sshd cannot read a file that only has the label of the folder that it was made in.
  if (file.bytes === undefined && commands.which('restorecon'))
    await runOrFail(commands, ['restorecon', ...folders, file.path]);
}
