import { type FileReader, isDirectory } from '@saltern/kit';

/** The files directly in a folder, which need not exist. */
export const pathsIn = (files: FileReader, folder: string): string[] =>
  isDirectory(files, folder) ? files.list(folder).map((name) => `${folder}/${name}`) : [];

/** Text that differs whenever one of the files does. An empty file counts as none. */
export function stampOf(files: FileReader, paths: readonly string[]): string {
  const stampOfFile = (path: string): string => {
    const status = files.status(path);
    return status?.size ? `${path} ${status.inode} ${status.size} ${status.modifiedMs}\n` : '';
  };
  return paths.map(stampOfFile).join('');
}
