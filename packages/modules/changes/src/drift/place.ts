import { join } from 'node:path';
import type { FileReader, FileStatus } from '@saltern/host';

/** Written in `sock_dir` when what was applied has changed, for the daemon. */
export const DRIFT_NOTE = 'drift.moved';

/** Where a minion keeps what was applied. */
export function driftPlace({ data_dir }: { readonly data_dir: string }) {
  const folder = join(data_dir, 'drift-1');
  return {
    baseline: `${folder}/baseline`,
    /** Of the run that wrote the baseline, so that one just like it need do nothing. */
    digest: `${folder}/digest`,
    lock: `${folder}/lock`,
    /** For each run that is changing the machine: a lock, and beside it how things stood before. */
    moves: `${folder}/moves`,
  };
}

const stampOfStatus = (status: FileStatus | undefined, isDeep: boolean): string =>
  status === undefined
    ? ''
    : [
        status.kind,
        status.mode,
        status.uid,
        status.gid,
        isDeep && [status.inode, status.changedMs, status.size],
      ].join();

/** A text that changes with what is at a path. Without `isDeep`, only with its kind, owner and mode. */
export function stampOf(files: FileReader, path: string, isDeep: boolean): string {
  try {
    const own = files.linkStatus(path);
    if (own?.kind !== 'symlink') return stampOfStatus(own, isDeep);
    return `${stampOfStatus(own, true)} ${stampOfStatus(files.status(path), isDeep)}`;
  } catch {
    return 'unreadable';
  }
}
