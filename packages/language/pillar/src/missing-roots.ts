import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { makePrivateFolder, readIfPresent, removeIfPresent, writeAtomically } from '@saltern/disk';
import {
  ANY_ENVIRONMENT,
  type Disk,
  type FileTree,
  fixedPartOf,
  localDisk,
  parseSaltUrl,
  unlessAbsent,
} from '@saltern/tree';
import { append, messageOf } from '@saltern/values';
import { environmentsToRead } from './environments.ts';
import { type Compile, isFault } from './input.ts';

const ABSENT = 'does not exist';

export const holdsFiles = (disk: Disk, root: string): boolean => {
  const folder = disk.resolve(root)?.realPath;
  return folder !== undefined && (disk.kindOf(folder, 'top.sls') !== undefined || disk.children(folder).size > 0);
};

/**
 * Whether the folder that held a root's files is gone, as when its disk is not mounted. A note of its inode tells that
 * from a folder that someone has emptied.
 */
export function hasVanished({ disk, settings, log }: Compile, root: string): boolean {
  // Not a digest, since loading Node's hashes would slow every salt-call.
  const note = join(settings.data_dir, 'pillar-roots-1', encodeURIComponent(resolve(root)).slice(-200));
  const inode = unlessAbsent(() => statSync(root, { bigint: true }))?.ino.toString();
  const isFilled = holdsFiles(localDisk, root);
  let noted: string | undefined;
  try {
    noted = readIfPresent(note)?.toString();
    if (isFilled && inode !== undefined && noted !== inode) {
      makePrivateFolder(dirname(note));
      writeAtomically(note, inode);
    } else if (!isFilled && noted !== undefined && noted === inode) {
      removeIfPresent(note);
      return false;
    }
  } catch (error) {
    if (!isFault(error)) throw error;
    log.debug(`No note is kept of the pillar root '${root}': ${messageOf(error)}`);
  }
  return noted !== undefined && !holdsFiles(disk, root);
}

function faultOf(compile: Compile, root: string): string | undefined {
  const { disk, hasDefaultRoots } = compile;
  try {
    const mayBeAbsent = (): boolean => hasDefaultRoots && disk.kindOf(dirname(root), basename(root)) === undefined;
    if (disk.resolve(root)?.kind !== 'folder' && !mayBeAbsent()) return ABSENT;
    if (hasVanished(compile, root))
      return 'held files, and is gone or not mounted. If it is meant to be empty, put an empty top.sls there';
    return undefined;
  } catch (error) {
    if (!isFault(error)) throw error;
    return `cannot be read: ${messageOf(error)}`;
  }
}

/**
 * A root that never was there, behind one that is, is a stale line of the config. Where the others have the top file, or
 * nothing, whatever is asked of it by name fails all the same.
 */
function isStale(compile: Compile, root: string, roots: readonly string[]): boolean {
  const { disk, settings } = compile;
  const isThere = (path: string): boolean => disk.resolve(path)?.kind === 'folder';
  if (disk.kindOf(dirname(root), basename(root)) !== undefined || hasVanished(compile, root)) return false;
  if (!roots.slice(0, roots.indexOf(root)).some(isThere)) return false;
  const top = parseSaltUrl(settings.state_top)?.path ?? settings.state_top;
  return (
    roots.some((other) => disk.resolve(join(other, top))?.kind === 'file') ||
    !roots.some((other) => holdsFiles(disk, other))
  );
}

/** A root that is not there may be a disk that is not mounted. Only the default one may have never been made. */
export function checkRoots(compile: Compile): void {
  const { settings, errors, staleRoots, log } = compile;
  for (const name of environmentsToRead(compile)) {
    const roots = (settings.pillar_roots.get(name) ?? settings.pillar_roots.get(ANY_ENVIRONMENT) ?? []).map(
      fixedPartOf,
    );
    for (const root of new Set(roots)) {
      const fault = faultOf(compile, root);
      if (fault === undefined) continue;
      const message = `The folder '${root}' in pillar_roots ${fault}`;
      if (fault === ABSENT && isStale(compile, root, roots)) {
        append(staleRoots, name, message);
        log.warn(`${message}, and is passed over`);
      } else if (!errors.includes(message)) errors.push(message);
    }
  }
}

/** For a lookup that would not fail if a file were missing: a stale root of its environment is then an error. */
export function requireAllRoots({ staleRoots, errors }: Compile, saltenv: string): void {
  errors.push(...(staleRoots.get(saltenv) ?? []));
  staleRoots.delete(saltenv);
}

/** The files for globs and templates, which can go on without what they do not find. */
export function filesNeedingAllRoots(compile: Compile): FileTree {
  const { files, staleRoots } = compile;
  if (staleRoots.size === 0) return files;
  return {
    environments: () => files.environments(),
    async find(saltenv, path) {
      const file = await files.find(saltenv, path);
      if (file === undefined) requireAllRoots(compile, saltenv);
      return file;
    },
    list(saltenv, folder) {
      requireAllRoots(compile, saltenv);
      return files.list(saltenv, folder);
    },
  };
}
