import { compileGlob, isGlob } from '@saltern/text';
import { checkTextSize, compareText, decodeText } from '@saltern/values';
import { bytesOf } from './disk.ts';
import type { FileTree } from './file-tree.ts';

export interface SlsFile {
  readonly path: string;
  /** The file's text. */
  readonly source: string;
}

export async function readTreeText(files: FileTree, saltenv: string, path: string): Promise<string | undefined> {
  const file = await files.find(saltenv, path);
  if (file === undefined) return undefined;
  checkTextSize(file.size, path);
  return decodeText(bytesOf(file), path);
}

/** `a.b` is `a/b.sls`, or else `a/b/init.sls`. */
export async function findSls(files: FileTree, saltenv: string, name: string): Promise<SlsFile | undefined> {
  const stem = name.replaceAll('.', '/');
  for (const path of [`${stem}.sls`, `${stem}/init.sls`]) {
    const source = await readTreeText(files, saltenv, path);
    if (source !== undefined) return { path, source };
  }
  return undefined;
}

/** The sorted names of the SLS files in an environment, or under one folder of it. */
export async function listSls(files: FileTree, saltenv: string, folder?: string): Promise<string[]> {
  const paths = (await files.list(saltenv, folder)).files.filter((path) => path.endsWith('.sls'));
  const names = paths.map((path) => path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.'));
  return [...new Set(names)].sort(compareText);
}

/** The SLS names that fit a pattern. A plain name, and a pattern that fits nothing, stand for themselves. */
export async function expandSls(files: FileTree, saltenv: string, pattern: string): Promise<string[]> {
  if (!isGlob(pattern)) return [pattern];
  const fixedParts = pattern.split(/[*?[]/, 1).join('').split('.').slice(0, -1);
  const names = (await listSls(files, saltenv, fixedParts.join('/'))).filter(compileGlob(pattern));
  return names.length > 0 ? names : [pattern];
}
