import { type FileReader, isDirectory, isFile } from '@saltern/kit';

/** The files directly in a folder, which need not exist. */
export const pathsIn = (files: FileReader, folder: string): string[] =>
  isDirectory(files, folder) ? files.list(folder).map((name) => `${folder}/${name}`) : [];

/** Whether one of the files has this in it. */
export const anyHolds = (files: FileReader, paths: readonly string[], pattern: RegExp): boolean =>
  paths.some(
    (path) =>
      isFile(files, path) && (!files.mayAccess(path, 'read') || pattern.test(files.read(path)?.toString() ?? '')),
  );

/** The files in these folders, and in the folders that they hold, to a depth. */
export const filesUnder = (files: FileReader, paths: readonly string[], depth: number): string[] =>
  paths.flatMap((path) => {
    if (!isDirectory(files, path)) return path;
    return depth > 0 && files.mayAccess(path, 'read') ? filesUnder(files, pathsIn(files, path), depth - 1) : [];
  });

/** Text that differs whenever one of the files does. An empty file counts as none. */
export function stampOf(files: FileReader, paths: readonly string[]): string {
  const stampOfFile = (path: string): string => {
    const status = files.status(path);
    return status?.size ? `${path} ${status.inode} ${status.size} ${status.modifiedMs}\n` : '';
  };
  return paths.map(stampOfFile).join('');
}
