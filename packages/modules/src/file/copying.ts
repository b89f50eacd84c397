import { UserError } from '@saltern/data';
import type { FileAttributes, FileStatus, FileWriter } from '@saltern/engine';
import { isWithin, walk } from './paths.ts';

export interface CopyOptions {
  readonly keepsOwner?: boolean;
  readonly keepsTimes?: boolean;
  /** The owner of all that is made. */
  readonly owner?: Omit<FileAttributes, 'mode'>;
  /** The mode of the copy itself, though not of what it holds. */
  readonly mode?: number;
}

function copyEntry(files: FileWriter, from: string, to: string, status: FileStatus, options: CopyOptions): void {
  const { uid, gid } = options.keepsOwner ? status : (options.owner ?? {});
  const attributes = { uid, gid, mode: options.mode ?? status.mode };
  if (status.kind === 'directory') {
    if (files.linkStatus(to)?.kind !== 'directory') files.makeDirectory(to, attributes);
  } else if (status.kind === 'symlink') {
    files.makeSymlink(to, files.linkTarget(from));
    files.setLinkAttributes(to, attributes);
  } else if (status.kind === 'file') {
    files.replace(to, { copyOf: from }, attributes);
    if (options.keepsTimes) files.setTimes(to, status.accessedMs, status.modifiedMs);
  } else throw new UserError(`Cannot copy ${from}, which is a ${status.kind} file`);
}

/** Copies a file, a link or a folder with its modes. Links are copied as links, and a folder joins one that exists. */
export function copyTree(files: FileWriter, from: string, to: string, options: CopyOptions = {}): void {
  const status = files.linkStatus(from);
  if (status === undefined) throw new UserError(`No such file or directory '${from}'`);
  const entries = status.kind === 'directory' ? walk(files, from) : [];
  if (status.kind === 'directory' && isWithin(files.realPath(from), files.realPath(to))) {
    throw new UserError(`Cannot copy ${from} into itself`);
  }
  copyEntry(files, from, to, status, options);
  for (const entry of entries) {
    files.beneath(to, `${to}/${entry.relativePath}`, (pinned) =>
      copyEntry(files, entry.path, pinned, entry.status, { ...options, mode: undefined }),
    );
  }
}
