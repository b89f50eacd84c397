import { dirname } from 'node:path';
import { errorCode } from '@saltern/data';
import type { Context, FileAttributes, FileWriter, Step } from '@saltern/engine';
import { copyTree } from './copying.ts';
import { makeFolders } from './paths.ts';

/** One change to the file system. With `root`, no symbolic link between it and the path is followed. */
export type FileAction = { readonly path: string; readonly root?: string } & (
  | { readonly do: 'remove' | 'removeEmpty' }
  | { readonly do: 'folders' | 'attributes' | 'linkAttributes'; readonly attributes: FileAttributes }
  | { readonly do: 'symlink' | 'hardLink'; readonly target: string; readonly attributes?: FileAttributes }
  | { readonly do: 'move'; readonly from: string }
);

/** A step without an action only reports. */
export interface FileStep extends Step {
  readonly action?: FileAction;
}

export const parentsOf = (path: string, attributes: FileAttributes = {}): FileStep => ({
  action: { do: 'folders', path: dirname(path), attributes },
});

/** Renames, or copies and removes where the two lie on different file systems. */
export function move(files: FileWriter, from: string, to: string): void {
  try {
    files.rename(from, to);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    copyTree(files, from, to, { keepsOwner: true, keepsTimes: true });
    files.remove(from);
  }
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
      move(files, action.from, path);
  }
}

export function applyFileStep({ action }: FileStep, { host: { files } }: Context): void {
  if (action === undefined) return;
  if (action.root === undefined) perform(files, action, action.path);
  else files.beneath(action.root, action.path, (pinned) => perform(files, action, pinned));
}
