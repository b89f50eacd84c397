import {
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  renameSync,
  type Stats,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { removeIfPresent } from '@saltern/disk';
import { errorCode, UserError } from '@saltern/values';
import { type FileAttributes, type FileContent, KERNEL_FILE } from '../files.ts';
import { copyExtendedAttributes, hasGnuTools, runOnDescriptors } from './extended-attributes.ts';
import { type Entry, O_PATH } from './file-lookup.ts';
import { closing, eachChunk, localReader, openEntry, openToRead } from './file-reader.ts';
import { temporaryPath } from './temporary.ts';

const { O_DIRECTORY, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY } = constants;
/** Linux's flag for a file without a name, which goes when its descriptor does. */
const O_TMPFILE = 0o20000000 | O_DIRECTORY;
/** From this size on, a write takes longer than the program that gives such a file its name. */
const LARGE_BYTES = 4 * 2 ** 20;

const isInMemory = (content: FileContent): content is string | Uint8Array =>
  typeof content === 'string' || content instanceof Uint8Array;

function pour(content: FileContent, descriptor: number): void {
  if (isInMemory(content)) writeFileSync(descriptor, content);
  else eachChunk(content, (bytes) => writeFileSync(descriptor, bytes));
}

/** Any chown drops capabilities and the setuid bit, even one that changes nothing. */
export const changesOwner = (now: Stats, { uid, gid }: FileAttributes): boolean =>
  (uid ?? now.uid) !== now.uid || (gid ?? now.gid) !== now.gid;

function give(descriptor: number, attributes: FileAttributes): void {
  const { mode, uid = -1, gid = -1 } = attributes;
  if (changesOwner(fstatSync(descriptor), attributes)) fchownSync(descriptor, uid, gid);
  if (mode !== undefined) fchmodSync(descriptor, mode);
}

/** Not even a power cut leaves such a file behind. Some file systems have none. */
function openNameless(folder: string, content: FileContent): number | undefined {
  const size = isInMemory(content) ? content.length : (localReader.status(content.copyOf)?.size ?? 0);
  try {
    return size >= LARGE_BYTES && hasGnuTools() ? openSync(folder, O_TMPFILE | O_WRONLY, 0o600) : undefined;
  } catch {
    return undefined;
  }
}

/** Node's `link` does not follow the link under /proc that stands for an open file, and only GNU's programs do. */
function giveName(descriptor: number, path: string): void {
  const cut = path.lastIndexOf('/');
  const { status, stderr, error } = closing(openSync(path.slice(0, cut), O_PATH), (folder) =>
    runOnDescriptors(
      ['cp', '--link', '-LT', '/proc/self/fd/3', `/proc/self/fd/4${path.slice(cut)}`],
      descriptor,
      folder,
    ),
  );
  if (status !== 0) throw new UserError(error?.message ?? stderr.trim());
}

/** The file whose extended attributes a new one gets. */
function openModel(content: FileContent, old?: Entry): number | undefined {
  if (!isInMemory(content) && content.isExact) return openToRead(content.copyOf);
  return old && localReader.mayAccess(old.pinned, 'read') ? openEntry(old, O_RDONLY) : undefined;
}

/** Writes a file of a new name, whole and synced or not at all. It is private until it has its attributes. */
export function writeNew(folder: string, content: FileContent, attributes: FileAttributes, suffix = '', old?: Entry) {
  const path = temporaryPath(folder, suffix);
  const nameless = openNameless(folder, content);
  try {
    closing(nameless ?? openSync(path, 'wx', 0o600), (descriptor) => {
      const { mode = 0o600, ...owner } = attributes;
      pour(content, descriptor);
      give(descriptor, owner);
      const model = openModel(content, old);
      if (model !== undefined) closing(model, (from) => copyExtendedAttributes(from, descriptor, mode, folder));
      fchmodSync(descriptor, mode);
      fsyncSync(descriptor);
      if (nameless !== undefined) giveName(descriptor, path);
    });
    return path;
  } catch (error) {
    removeIfPresent(path);
    throw error;
  }
}

export function moveIntoPlace(temporary: string, path: string): void {
  try {
    renameSync(temporary, path);
  } catch (error) {
    removeIfPresent(temporary);
    throw error;
  }
}

function writeAt(descriptor: number, bytes: Uint8Array, start: number, end: number): void {
  for (let at = start; at < end; ) at += writeSync(descriptor, bytes, at, end - at, at);
}

/** Writes into the file itself. The part that needs new room goes first, and a failure is undone. */
export function overwrite(entry: Entry, content: FileContent, attributes: FileAttributes): void {
  const bytes = isInMemory(content)
    ? Buffer.from(content)
    : closing(openToRead(content.copyOf), (source) => readFileSync(source));
  closing(openEntry(entry, O_RDWR), (descriptor) => {
    const [before, old] = [fstatSync(descriptor), readFileSync(descriptor)];
    try {
      give(descriptor, attributes);
      writeAt(descriptor, bytes, old.length, bytes.length);
      writeAt(descriptor, bytes, 0, Math.min(old.length, bytes.length));
      ftruncateSync(descriptor, bytes.length);
      fsyncSync(descriptor);
    } catch (error) {
      ftruncateSync(descriptor, old.length);
      writeAt(descriptor, old, 0, old.length);
      give(descriptor, before);
      throw error;
    }
  });
}

/** As with chown, a file loses its setuid and setgid bits when it changes hands. */
const keptMode = (old: Stats, attributes: FileAttributes): number =>
  old.mode & (changesOwner(old, attributes) ? 0o1777 : 0o7777);

/** Puts a regular file in the entry's place. */
export function replaceEntry(entry: Entry, content: FileContent, attributes: FileAttributes): void {
  const old = entry.status?.isFile() ? entry.status : undefined;
  const wanted = {
    mode: attributes.mode ?? (old ? keptMode(old, attributes) : 0o666 & ~process.umask()),
    uid: attributes.uid ?? old?.uid,
    gid: attributes.gid ?? old?.gid,
  };
  try {
    moveIntoPlace(writeNew(entry.folder.pinned, content, wanted, '', old && entry), entry.pinned);
  } catch (error) {
    // The file is a mount point, as /etc/hosts is in a container, perhaps in a folder that is read-only.
    if (!old || !['EBUSY', 'EROFS'].includes(errorCode(error) ?? '')) throw error;
    overwrite(entry, content, attributes);
  }
}

/** As `replaceEntry`, but a device, a pipe or a file of the kernel is written to. */
export function writeEntry(entry: Entry, content: FileContent, attributes: FileAttributes): void {
  if ((entry.status?.isFile() ?? true) && !entry.isKernelLink && !KERNEL_FILE.test(entry.real)) {
    replaceEntry(entry, content, attributes);
    return;
  }
  closing(openEntry(entry, O_WRONLY | O_TRUNC), (descriptor) => {
    if (entry.status?.isFile()) give(descriptor, attributes);
    pour(content, descriptor);
  });
}
