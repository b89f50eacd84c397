import { isAbsolute, join } from 'node:path';
import { parseYaml, YamlError } from '@saltern/codecs';
import { foreignSigns, type RenderedText, textsIn, unmask } from '@saltern/template';
import { globPaths } from '@saltern/text';
import type { Disk } from '@saltern/tree';
import { type Mapping, str, UserError } from '@saltern/values';

/** A config is a YAML list, or else has a pattern on each line. */
function entriesIn(text: string): string[] {
  try {
    const list = parseYaml(text);
    if (Array.isArray(list)) return list.filter((item) => item !== null).map(str);
  } catch (error) {
    // A list with a slip in it would match no file, and so give an empty pillar.
    if (!(error instanceof YamlError) || /^\s*- /m.test(text)) throw error;
  }
  return text.split('\n');
}

/** A wildcard that a minion wrote matches only itself. */
const asGlob = (masked: string): string =>
  Array.from(masked, (sign) => (/[*?[]/.test(foreignSigns(sign)) ? `[${foreignSigns(sign)}]` : sign)).join('');

/**
 * The files that a rendered config names, by their paths in its folder. The entries are read from the masked text, so
 * that a grain can add no line and no wildcard.
 */
export function listedFiles({ text, masked = text }: RenderedText, folder: string, disk: Disk, grains: Mapping) {
  const pathsInGrains = textsIn(grains).filter((grain) => /[^/]\/[^/]/.test(grain));
  const namesIn = (path: string): string[] => [...disk.children(join(folder, path)).keys()];
  return entriesIn(unmask(masked, 'local')).flatMap((written): string[] => {
    const entry = unmask(asGlob(written.trim()), 'foreign').replace(`${folder}/`, (own, at) => (at === 0 ? '' : own));
    if (entry === '' || entry.startsWith('#') || entry.includes('\0')) return [];
    if (entry.split('/').includes('..') || (isAbsolute(entry) && disk.resolve(entry)))
      throw new UserError(`'${entry}' leads out of its folder`);
    const isFile = (path: string): boolean => disk.resolve(join(folder, path))?.kind === 'file';
    const paths = isAbsolute(entry) ? [] : globPaths(entry, namesIn).filter(isFile);
    const isPartOfEntry = (grain: string): boolean => entry.toLowerCase().includes(grain.toLowerCase());
    if (paths.length > 0 && pathsInGrains.some(isPartOfEntry))
      throw new UserError(`A grain with a slash in it chose the folder of '${entry}'`);
    return paths;
  });
}
