import { dirname, isAbsolute, normalize } from 'node:path';
import { errorCode, UserError } from '@saltern/values';
import type { FileAttributes, FileReader, FileStatus, FileWriter } from './files.ts';
import type { ReadOnlyHost } from './host.ts';

/** Replaces a leading `~` or `~user` by the home folder. */
export function expandHome(path: string, host: ReadOnlyHost): string {
  if (!path.startsWith('~')) return path;
  return path.replace(/^~([^/]*)/, (written, user: string) =>
    user === '' ? host.process.home() : (host.accounts.user(user)?.home ?? written),
  );
}

/** The path that a state's `name` stands for. */
export function absolutePath(name: string, host: ReadOnlyHost): string {
  const path = expandHome(name, host);
  if (!isAbsolute(path)) throw new UserError(`Specified file ${path} is not an absolute path`);
  return path;
}

export const withoutEndSlash = (path: string): string =>
  path.endsWith('/') ? path.replace(/(?<=[^/])\/+$/, '') : path;

/** Without `.`, `..`, and slashes that say nothing. Most paths are so already, and `normalize` is slow. */
export const canonical = (path: string): string =>
  /^(?!\/)|\/[/.]|\/$/.test(path) ? withoutEndSlash(normalize(path)) : path;

export const isDirectory = (files: FileReader, path: string): boolean => files.status(path)?.kind === 'directory';

export const isFile = (files: FileReader, path: string): boolean => files.status(path)?.kind === 'file';

export const isSameFile = (files: FileReader, one: string, other: string): boolean =>
  files.realPath(one, 'any') === files.realPath(other, 'any');

export const isTrusted = (uid: number, ownUid?: number): boolean => uid === 0 || uid === ownUid;

export const isOpenToOthers = ({ uid, mode }: Pick<FileStatus, 'uid' | 'mode'>, ownUid?: number): boolean =>
  !isTrusted(uid, ownUid) || (mode & 0o022) !== 0;

/** A planted link would be followed once it, or its folder, is root's alone. */
export function refuseToAdopt(files: FileReader, link: string): void {
  if (!files.isPlanted(link)) return;
  throw new UserError(`Refusing to give root the symbolic link ${link}, which leads to what its owner does not own`, {
    hint: 'Remove it or, if it is wanted, give it to root with `chown -h`.',
  });
}

/** Makes a folder and its missing parents, all with these attributes. Folders that exist are left as they are. */
export function makeFolders(files: FileWriter, folder: string, attributes: FileAttributes = {}): void {
  if (isDirectory(files, folder)) return;
  makeFolders(files, dirname(folder), attributes);
  try {
    files.makeDirectory(folder, attributes);
  } catch (error) {
    // A parallel state may have made it since we looked.
    if (errorCode(error) !== 'EEXIST' || !isDirectory(files, folder)) throw error;
  }
}

export interface TreeEntry {
  readonly path: string;
  /** From the root of the walk. */
  readonly relativePath: string;
  /** 1 for what lies directly in the root. */
  readonly depth: number;
  readonly status: FileStatus;
}

/** All under a folder, each folder before its contents. Links are listed and never followed. */
export function walk(
  files: FileReader,
  root: string,
  enters: (folder: TreeEntry) => boolean = () => true,
): TreeEntry[] {
  const entries: TreeEntry[] = [];
  const visit = (folder: string, prefix: string, depth: number): void => {
    for (const name of files.list(folder)) {
      const path = folder.endsWith('/') ? folder + name : `${folder}/${name}`;
      const status = files.linkStatus(path);
      if (status === undefined) continue;
      const entry = { path, relativePath: prefix + name, depth, status };
      entries.push(entry);
      if (status.kind === 'directory' && enters(entry)) visit(path, `${entry.relativePath}/`, depth + 1);
    }
  };
  visit(root, '', 1);
  return entries;
}
