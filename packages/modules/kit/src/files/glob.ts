import { type FileReader, isDirectory } from '@saltern/host';
import { globPaths } from '@saltern/text';

/** The paths that exist and match a shell pattern. */
export function expandGlob(files: FileReader, pattern: string): string[] {
  const namesIn = (folder: string): string[] =>
    isDirectory(files, folder) && files.mayAccess(folder, 'read') ? files.list(folder) : [];
  return globPaths(pattern, namesIn).filter((path) => files.linkStatus(path));
}
