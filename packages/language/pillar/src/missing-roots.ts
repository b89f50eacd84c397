import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { makePrivateFolder, readIfPresent, removeIfPresent, writeAtomically } from '@saltern/disk';
import { type Disk, fixedPartOf, localDisk, unlessAbsent } from '@saltern/tree';
import { messageOf } from '@saltern/values';
import { ANY_ENVIRONMENT, environmentsToRead } from './environments.ts';
import { type Compile, isFault } from './input.ts';

const holdsFiles = (disk: Disk, root: string): boolean => {
  const folder = disk.resolve(root)?.realPath;
  return folder !== undefined && (disk.kindOf(folder, 'top.sls') !== undefined || disk.children(folder).size > 0);
};

/**
 * Whether the folder that held a root's files is gone, as when its disk is not mounted. A note of its inode tells that
 * from a folder that someone has emptied.
 */
function hasVanished({ disk, settings, log }: Compile, root: string): boolean {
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
    if (disk.resolve(root)?.kind !== 'folder' && !mayBeAbsent()) return 'does not exist';
    if (hasVanished(compile, root))
      return 'held files, and is gone or not mounted. If it is meant to be empty, put an empty top.sls there';
    return undefined;
  } catch (error) {
    if (!isFault(error)) throw error;
    return `cannot be read: ${messageOf(error)}`;
  }
}

/** A root that is not there may be a disk that is not mounted. Only the default one may have never been made. */
export function rootFaults(compile: Compile): string[] {
  const { pillar_roots } = compile.settings;
  const roots = environmentsToRead(compile)
    .flatMap((name) => pillar_roots.get(name) ?? pillar_roots.get(ANY_ENVIRONMENT) ?? [])
    .map(fixedPartOf);
  return [...new Set(roots)].flatMap((root) => {
    const fault = faultOf(compile, root);
    return fault === undefined ? [] : `The folder '${root}' in pillar_roots ${fault}`;
  });
}
