import { join } from 'node:path';
import { type ApplyContext, CannotUndo } from '@saltern/engine';
import type { FileWriter } from '@saltern/host';
import { markSecret } from '@saltern/kit';
import { errorCode } from '@saltern/values';
import { holdersOf } from '../journal/folder.ts';
import { atRealPath, depthOf, isTemporary, matches, printNow } from '../journal/prints.ts';
import type { Kept } from '../journal/records.ts';
import type { PastRun } from './past-run.ts';

export interface Restoring {
  readonly run: PastRun;
  readonly context: ApplyContext;
  readonly isForced: boolean;
}

export const isAsItWas = (files: FileWriter, { path, print }: Kept): boolean =>
  matches(print, printNow(files, path, depthOf(print)));

/** What a command put into a folder is not the journal's to remove. */
function clear(pinned: string, path: string, { context, isForced }: Restoring): void {
  const { files } = context.host;
  const isFull = files.linkStatus(pinned)?.kind === 'directory' && !files.list(pinned).every(isTemporary);
  if (isFull && !isForced)
    throw new CannotUndo(`${path} holds files that no state of the run wrote, which force=True removes too`);
  files.remove(pinned);
}

function restoreContents(pinned: string, kept: Kept, { run, context }: Restoring): void {
  const { files } = context.host;
  const { mode, uid, gid } = kept.print;
  if (kept.isSecret) markSecret(context, kept.path);
  const put = (content: Buffer | { copyOf: string }): void => {
    if (kept.inode !== undefined && files.linkStatus(pinned)?.inode === kept.inode) files.overwrite(pinned, content);
    else files.replace(pinned, content, { mode, uid, gid });
  };
  if ((kept.frames?.[1] ?? 0) <= 1) {
    put(Buffer.concat([...run.contentsOf(kept)]));
    return;
  }
  const gathered = files.writeTemporary(context.settings.data_dir, '');
  try {
    for (const chunk of run.contentsOf(kept)) files.writePart(gathered, chunk, 'end');
    put({ copyOf: gathered });
  } finally {
    files.remove(gathered);
  }
}

function restoreAt(pinned: string, kept: Kept, restoring: Restoring): void {
  const { files } = restoring.context.host;
  const { path, print, frames, holder } = kept;
  const { kind, mode, uid, gid, target = '' } = print;
  const now = files.linkStatus(pinned)?.kind;
  const canBeMade = kind === 'directory' || kind === 'symlink' || frames !== undefined;
  if (kind !== 'absent' && kind !== now && !canBeMade)
    throw new CannotUndo(`the ${kind} ${path} is gone, and the journal cannot make it again`);
  // A file or a link takes the place of another in one step.
  if (now && now !== kind && [now, kind].some((one) => one === 'directory' || one === 'absent'))
    clear(pinned, path, restoring);
  if (kind === 'absent') return;
  if (kind === 'directory' && now !== kind) files.makeDirectory(pinned, { mode, uid, gid });
  else if (kind === 'symlink') files.makeSymlink(pinned, target);
  else if (frames) restoreContents(pinned, kept, restoring);
  files.setLinkAttributes(pinned, { mode, uid, gid });
  if (holder !== undefined) files.restoreExtendedAttributes(join(holdersOf(restoring.run.file), holder), pinned);
}

/** Puts back what was at a path, and says what that took, if anything. */
export function restorePath(kept: Kept, restoring: Restoring): 'removed' | 'restored' | undefined {
  const { files } = restoring.context.host;
  const { path, print, timesMs, holder } = kept;
  const isRight = isAsItWas(files, kept);
  if (isRight && holder === undefined && timesMs === undefined) return undefined;
  try {
    atRealPath(files, path, (pinned) => {
      if (!isRight) restoreAt(pinned, kept, restoring);
      else if (holder !== undefined)
        files.restoreExtendedAttributes(join(holdersOf(restoring.run.file), holder), pinned);
      if (timesMs && print.kind !== 'symlink') files.setTimes(pinned, ...timesMs);
    });
  } catch (cause) {
    if (!['ENOENT', 'ENOTDIR', 'ELOOP'].includes(errorCode(cause) ?? '')) throw cause;
    throw new CannotUndo(`the folder of ${path} is gone, or a link has taken its place`, { cause });
  }
  return print.kind === 'absent' ? 'removed' : 'restored';
}
