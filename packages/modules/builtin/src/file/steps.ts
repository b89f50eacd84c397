import { dirname, resolve } from 'node:path';
import type { Context, FileAttributes, FileReader, FileWriter, Step } from '@saltern/kit';
import { isWithin, makeFolders, move } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { passOnSecrets } from './secrecy.ts';
import { refuseSystemFolder } from './system-folders.ts';

/** One change to the file system. With `root`, no symbolic link between it and the path is followed. */
export type FileAction = { readonly path: string; readonly root?: string } & (
  | { readonly do: 'remove' | 'removeEmpty' }
  | { readonly do: 'folders' | 'attributes' | 'linkAttributes'; readonly attributes: FileAttributes }
  | { readonly do: 'symlink' | 'hardLink'; readonly target: string; readonly attributes?: FileAttributes }
  | { readonly do: 'move'; readonly from: string; readonly mayCopy?: boolean }
);

/** A step without an action only reports. */
export interface FileStep extends Step {
  readonly action?: FileAction;
}

export const parentsOf = (path: string, attributes: FileAttributes = {}): FileStep => ({
  action: { do: 'folders', path: dirname(path), attributes },
});

/** Where `backupname` puts what is in the way at a path. What is there already may be replaced. */
export function backupPathFor(files: FileReader, path: string, backupname: string | null): string {
  if (!backupname) throw new UserError(`The backupname is empty, so ${path} was left as it is`);
  const backup = resolve(dirname(path), backupname);
  if (isWithin(backup, path) || isWithin(path, backup)) {
    throw new UserError(`The backupname '${backupname}' and ${path} are the same, or one lies in the other`);
  }
  refuseSystemFolder(files, backup, 'remove');
  return backup;
}

function perform(files: FileWriter, action: FileAction, path: string): void {
  switch (action.do) {
    case 'remove':
      files.remove(path);
      break;
    case 'removeEmpty':
      files.removeDirectory(path);
      break;
    case 'folders':
      makeFolders(files, path, action.attributes);
      break;
    case 'attributes':
      files.setAttributes(path, action.attributes);
      break;
    case 'linkAttributes':
      files.setLinkAttributes(path, action.attributes);
      break;
    case 'symlink':
      files.makeSymlink(path, action.target);
      files.setLinkAttributes(path, action.attributes ?? {});
      break;
    case 'hardLink':
      files.makeHardLink(path, action.target);
      break;
    case 'move':
      move(files, action.from, path, action.mayCopy);
  }
}

export function applyFileStep({ action }: FileStep, context: Context): void {
  if (action === undefined) return;
  const { files } = context.host;
  if (action.do === 'move') passOnSecrets(context, action.from, action.path);
  if (action.do === 'hardLink') passOnSecrets(context, action.target, action.path);
  if (action.root === undefined) perform(files, action, action.path);
  else files.beneath(action.root, action.path, (pinned) => perform(files, action, pinned));
}
