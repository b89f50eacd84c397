import { readdirSync, readFileSync } from 'node:fs';
import { globPaths, isGlob, matchesGlob } from '@saltern/text';
import { type FileTree, parseSaltUrl, readTreeText, unlessAbsent } from '@saltern/tree';
import { decodeText, UserError } from '@saltern/values';

export interface ReactorFile {
  /** As the config would name it. */
  readonly label: string;
  readonly path: string;
  readonly saltenv: string;
  read(): Promise<string | undefined>;
}

function onDisk(path: string): ReactorFile {
  const read = async (): Promise<string | undefined> => unlessAbsent(() => decodeText(readFileSync(path), path));
  return { label: path, path, saltenv: 'base', read };
}

/** The files that an entry of the config names: an absolute path or a `salt://` address, either with globs. */
export async function filesNamed(entry: string, tree: FileTree): Promise<ReactorFile[]> {
  const url = parseSaltUrl(entry);
  let files: ReactorFile[];
  if (url === undefined)
    files = globPaths(entry, (folder) => unlessAbsent(() => readdirSync(folder)) ?? []).map(onDisk);
  else {
    const { path: pattern, saltenv = 'base' } = url;
    const depth = pattern.split('/').length;
    const fits = (path: string): boolean => path.split('/').length === depth && matchesGlob(pattern, path);
    const folder = /^[^*?[]*(?=\/)/.exec(pattern)?.[0];
    const paths = isGlob(pattern) ? (await tree.list(saltenv, folder)).files.filter(fits) : [pattern];
    files = paths.map((path) => ({
      label: `salt://${path}`,
      path,
      saltenv,
      read: () => readTreeText(tree, saltenv, path),
    }));
  }
  if (files.length === 0) throw new UserError(`No file fits ${entry}`);
  return files;
}
