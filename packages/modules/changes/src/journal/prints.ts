import { createHash } from 'node:crypto';
import { basename, dirname } from 'node:path';
import type { FileReader, FileStatus, FileWriter } from '@saltern/host';
import { errorCode } from '@saltern/values';
import type { Print } from './records.ts';

const SMALL_BYTES = 64 * 1024;

export const ABSENT: Print = { kind: 'absent' };

/** How closely a path is looked at: its owner and mode, a file's contents too, or a folder's names too. */
export type Depth = 'attributes' | 'contents' | 'names';

export const isTemporary = (name: string): boolean => name.startsWith('.saltern-');

export const attributesOf = ({ kind, mode, uid, gid }: FileStatus): Print => ({ kind, mode, uid, gid });

/** Most files are small, and one read of those takes half the calls. */
function digestOf(files: FileReader, path: string, { size }: FileStatus): string {
  const bytes = size < SMALL_BYTES ? files.readPart(path, size + 1) : undefined;
  return bytes?.length === size ? createHash('sha256').update(bytes).digest('hex') : files.digest(path, 'sha256');
}

export function printOf(files: FileReader, path: string, depth: Depth, status = files.linkStatus(path)): Print {
  if (status === undefined) return ABSENT;
  const print = attributesOf(status);
  if (status.kind === 'symlink') return { ...print, target: files.linkTarget(path) };
  if (status.kind === 'file' && depth !== 'attributes') return { ...print, digest: digestOf(files, path, status) };
  if (status.kind !== 'directory' || depth !== 'names') return print;
  return { ...print, names: files.list(path).filter((name) => !isTemporary(name)) };
}

/** For a path that had no link in it when it was journaled. One that has come since is never followed. */
export function atRealPath<T>(files: FileWriter, path: string, use: (pinned: string) => T): T {
  return path === '/' ? use(path) : files.beneath('/', path, use);
}

export function printNow(files: FileWriter, path: string, depth: Depth): Print {
  try {
    return atRealPath(files, path, (pinned) => printOf(files, pinned, depth));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ELOOP'].includes(errorCode(error) ?? '')) return ABSENT;
    throw error;
  }
}

export const depthOf = ({ digest, names }: Print): Depth => (names ? 'names' : digest ? 'contents' : 'attributes');

/** Whether `now` is what `known` says, in all that it says. A folder may have lost entries, but not gained any. */
export function matches(known: Print, now: Print): boolean {
  const fields = ['kind', 'mode', 'uid', 'gid', 'digest', 'target'] as const;
  const names = known.names && new Set(known.names);
  return (
    fields.every((field) => known[field] === undefined || known[field] === now[field]) &&
    (!names || (now.names ?? []).every((name) => names.has(name)))
  );
}

/** The path without links, but for one that it may be itself. */
export function realName(files: FileReader, path: string): string {
  const name = basename(path);
  if (path.endsWith('/') || name === '.' || name === '..') return files.realPath(path);
  const folder = files.realPath(dirname(path));
  return folder === '/' ? `/${name}` : `${folder}/${name}`;
}
