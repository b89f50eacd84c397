import { isUtf8 } from 'node:buffer';
import { isAbsolute, join } from 'node:path';
import { renderData, trusted } from '@saltern/template';
import { matchesGlob } from '@saltern/text';
import { foldersOf } from '@saltern/tree';
import {
  absorb,
  clone,
  compareText,
  decodeText,
  type Mapping,
  mergeInto,
  nestUnder,
  str,
  UserError,
  type Value,
} from '@saltern/values';
import { type Folder, Folders } from '../folders.ts';
import { type Compile, renderFailure } from '../input.ts';
import { hasVanished, holdsFiles } from '../missing-roots.ts';
import { membershipOf } from './nodegroups.ts';
import { SourceOptions } from './options.ts';

const OPTIONS = ['root_dir', 'follow_dir_links', 'keep_newline', 'template', 'render_default', 'debug'];

/** Turns the bytes of a file into its value, given its path under the host's or group's folder. */
type Reader = (bytes: Buffer, path: string) => Promise<Value>;

function rootsOf({ settings, pillarenv, disk }: Compile, options: SourceOptions): string[] {
  const root = options.requiredText('root_dir');
  if (isAbsolute(root)) return [root];
  if (!pillarenv) throw new UserError("a relative 'root_dir' needs a pillarenv, to whose roots it is relative");
  return foldersOf(settings.pillar_roots, pillarenv, disk).map((folder) => join(folder, root));
}

function readerFor(compile: Compile, options: SourceOptions, earlier: Mapping): Reader {
  const keepsNewline = (path: string): boolean =>
    options.value('keep_newline') === true || options.texts('keep_newline').some((glob) => matchesGlob(glob, path));
  const environment = options.flag('template') ? compile.environmentFor(clone(earlier), compile.files) : undefined;
  const request = { saltenv: compile.pillarenv ?? 'base', defaultPipe: options.text('render_default') };
  return async (whole, path) => {
    const bytes = whole.at(-1) === 0x0a && !keepsNewline(path) ? whole.subarray(0, -1) : whole;
    if (!environment) return isUtf8(bytes) ? trusted(bytes.toString(), compile) : bytes;
    try {
      return (await renderData({ ...request, source: decodeText(bytes, path), path }, environment)).value;
    } catch (error) {
      throw error instanceof UserError ? new UserError(renderFailure(compile, `'${path}'`, error)) : error;
    }
  };
}

async function dataOf(folders: Folders, top: Folder, read: Reader, followsLinks: boolean): Promise<Mapping> {
  const data: Mapping = new Map();
  for (const [names, folder] of folders.walk(top)) {
    if (!followsLinks && folder.realPath !== join(top.realPath, ...names)) continue;
    const values: Mapping = new Map();
    for (const name of [...folder.files.keys()].sort(compareText)) {
      values.set(name, await read(folders.read(folder, name), [...names, name].join('/')));
    }
    mergeInto(data, nestUnder(names, values) as Mapping);
  }
  return data;
}

/** The files under `nodegroups/NAME/` for each of the minion's groups, then under `hosts/ID/`, with folders as keys. */
export async function fileTreePillar(compile: Compile, written: Value, earlier: Mapping): Promise<Mapping> {
  const { id, settings } = compile;
  const options = new SourceOptions(written, OPTIONS);
  const read = readerFor(compile, options, earlier);
  const folders = new Folders(compile.disk);
  const isMember = membershipOf(compile, earlier, 'file_tree');
  const paths = rootsOf(compile, options);
  // Each is asked, since asking also keeps the note of one that holds files.
  const vanished = paths.filter((path) => hasVanished(compile, path));
  const isEmpty = (path: string): boolean =>
    compile.disk.resolve(path)?.kind === 'folder' && !holdsFiles(compile.disk, path);
  if (paths.length > 0 && vanished.length === 0 && paths.every(isEmpty)) return new Map();
  const roots = paths
    .map((path) => folders.open(path))
    .filter((root) => root.folders.has('hosts') || root.folders.has('nodegroups'));
  if (roots.length === 0) throw new UserError(`${options.text('root_dir')} has no folder hosts or nodegroups`);
  const pillar: Mapping = new Map();
  for (const root of roots) {
    const withFolder = folders.descend(root, ['nodegroups'])?.folders;
    const groups = [...settings.nodegroups.keys()].map(str).filter((name) => withFolder?.has(name) && isMember(name));
    for (const names of [...groups.map((group) => ['nodegroups', group]), ['hosts', id]]) {
      const top = folders.descend(root, names);
      if (!top) continue;
      if (options.flag('debug')) compile.log.debug(`ext_pillar file_tree: reading ${top.realPath} for ${id}`);
      absorb(pillar, await dataOf(folders, top, read, options.flag('follow_dir_links')));
    }
  }
  return pillar;
}
