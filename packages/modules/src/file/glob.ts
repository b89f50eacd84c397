import { compileGlob, isGlob } from '@saltern/data';
import type { FileReader } from '@saltern/engine';
import { isDirectory } from './paths.ts';

/** The paths that exist and match a shell pattern. As in a shell, `*` matches neither a slash nor a leading dot. */
export function expandGlob(files: FileReader, pattern: string): string[] {
  let prefixes = [''];
  for (const part of pattern.split('/')) {
    const matches = compileGlob(part);
    const namesIn = (prefix: string): string[] => {
      if (!isGlob(part)) return [part];
      const folder = prefix || '.';
      if (!isDirectory(files, folder) || !files.mayAccess(folder, 'read')) return [];
      return files.list(folder).filter((name) => matches(name) && (part.startsWith('.') || !name.startsWith('.')));
    };
    prefixes = prefixes.flatMap((prefix) => namesIn(prefix).map((name) => `${prefix}${name}/`));
  }
  return prefixes.map((prefix) => prefix.slice(0, -1)).filter((path) => files.linkStatus(path));
}
