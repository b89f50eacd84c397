import { dirname, resolve } from 'node:path';
import {
  type Context,
  type FileAction,
  type FileAttributes,
  type FileReader,
  isWithin,
  passOnSecrets,
  refuseSystemFolder,
  type Step,
  transparent,
} from '@saltern/kit';
import { UserError } from '@saltern/values';

export interface FileStep extends Step {
  readonly action?: FileAction;
  readonly newName?: { readonly from: string; readonly to: string };
}

export const parentsOf = (path: string, attributes: FileAttributes = {}): FileStep => ({
  action: { do: 'folders', path: dirname(path), attributes },
});

type BackupPlace = { readonly path: string; readonly exists: boolean };

/** Where `backupname` puts what is in the way at a path. What is there already may be replaced. */
export function backupPlace(files: FileReader, path: string, backupname: string | null): BackupPlace {
  if (!backupname) throw new UserError(`The backupname is empty, so ${path} was left as it is`);
  const backup = resolve(dirname(path), backupname);
  if (isWithin(backup, path) || isWithin(path, backup)) {
    throw new UserError(`The backupname '${backupname}' and ${path} are the same, or one lies in the other`);
  }
  refuseSystemFolder(files, backup, 'remove');
  return { path: backup, exists: files.linkStatus(backup) !== undefined };
}

/** For the step that gives a file another name: that it holds a secret is noted under the new name first. */
export const renaming = (from: string, step: FileStep & { readonly action: FileAction }): FileStep[] => [
  { newName: { from, to: step.action.path } },
  step,
];

export const noteNewName = transparent(
  ({ newName }: FileStep, context: Context): void => newName && passOnSecrets(context, newName.from, newName.to),
);
