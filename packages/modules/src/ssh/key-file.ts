import { constants, fstatSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { UserError } from '@saltern/data';
import type { FileAttributes, FileReader, FileWriter, ReadOnlyHost } from '@saltern/engine';
import * as text from '../file/edit/text-file.ts';
import { ownIds } from '../file/ownership.ts';
import { isDirectory } from '../file/paths.ts';
import { withDescriptor } from '../host/file-reader.ts';

/** An authorized_keys or known_hosts file, which root often edits in a folder that its user controls. */
export interface KeyFile {
  readonly file: text.TextFile;
  /** The highest folder on the way in which somebody other than root can make links. */
  readonly guardedFrom?: string;
  readonly newFolder: FileAttributes;
  readonly newFile: FileAttributes;
}

/** The folders that lead to a path, from the root down. */
const foldersAbove = (path: string): string[] =>
  dirname(path) === path ? [] : [...foldersAbove(dirname(path)), dirname(path)];

function firstOpenFolder(files: FileReader, path: string): string | undefined {
  return foldersAbove(path).find((folder) => {
    const status = files.status(folder);
    return status !== undefined && (status.uid !== 0 || (status.mode & 0o022) !== 0);
  });
}

function confine(files: FileReader, path: string): { path: string; guardedFrom?: string } {
  const open = ownIds().uid === 0 ? firstOpenFolder(files, path) : undefined;
  if (open === undefined) return { path };
  const [guardedFrom, real] = [files.realPath(open), files.realPath(path)];
  if (dirname(real) !== dirname(resolve(guardedFrom, relative(open, path)))) {
    throw new UserError(`Refusing to follow a symbolic link from ${path} to ${real}`);
  }
  return { path: real, guardedFrom };
}

export function openSystemKeyFile({ files }: ReadOnlyHost, path: string): KeyFile {
  const { path: real, guardedFrom } = confine(files, path);
  return { file: text.readTextFile(files, real), guardedFrom, newFolder: {}, newFile: { mode: 0o644 } };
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

function readWithoutFollowing(path: string): Buffer {
  return withDescriptor(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK, (descriptor) => {
    const status = fstatSync(descriptor);
    if (status.isFile() && status.size <= text.LARGEST_EDITED_BYTES) return readFileSync(descriptor);
    throw new UserError('The key file was replaced while it was being edited');
  });
}

export function saveKeyFile(files: FileWriter, keyFile: KeyFile, lines: text.EditedLines): void {
  const { file, guardedFrom, newFolder, newFile } = keyFile;
  const rewrite = text.withLines(file, lines);
  for (const folder of foldersAbove(file.path).filter((above) => !isDirectory(files, above))) {
    files.beneath(guardedFrom ?? dirname(folder), folder, (pinned) => files.makeDirectory(pinned, newFolder));
  }
  if (guardedFrom === undefined) {
    text.saveTextFile(files, rewrite, newFile);
    return;
  }
  files.beneath(guardedFrom, file.path, (pinned) => {
    // Had the user swapped in a link during the first read, another file's text would now be copied to them.
    const now = files.linkStatus(pinned) ? readWithoutFollowing(pinned) : Buffer.alloc(0);
    text.requireUnchanged(file, now);
    files.replace(pinned, text.bytesOf(rewrite), file.bytes === undefined ? newFile : undefined);
  });
}
