import {
  type FileAttributes,
  type FileContent,
  type FileKind,
  type FileReader,
  type FileStatus,
  type FileWriter,
  type ProcessReader,
  UNFORESEEN,
} from '@saltern/host';
import { childOf } from '@saltern/text';
import { Unforeseeable } from './reader.ts';
import { type Inode, PretendFault, type PretendTree, type Spot } from './tree.ts';

const SETGID = 0o2000;

export function cannotPretend(): never {
  throw new Unforeseeable('A preview cannot pretend this');
}

/** Changes the pretended files alone. `reader` reads those. */
export function pretendWriter(tree: PretendTree, reader: FileReader, process: ProcessReader): FileWriter {
  let [made, clockMs] = [0, Date.now()];

  function newStatus(kind: FileKind, { parent }: Spot, attributes: FileAttributes, size = 0): FileStatus {
    const folder = parent?.status;
    const isInherited = folder !== undefined && (folder.mode & SETGID) !== 0;
    const usual = kind === 'directory' ? 0o777 | (isInherited ? SETGID : 0) : 0o666;
    const {
      mode = kind === 'symlink' ? 0o777 : usual & ~process.umask(),
      uid = process.uid,
      gid = isInherited ? folder.gid : process.gid,
    } = attributes;
    const times = { accessedMs: clockMs, modifiedMs: clockMs, changedMs: ++clockMs };
    return { kind, mode, uid, gid, size, inode: -++made, device: folder?.device ?? 0, links: 1, ...times };
  }

  function existing(path: string, followsLast: boolean): Spot & { inode: Inode; status: FileStatus } {
    const { inode, status, ...spot } = tree.find(path, followsLast);
    if (!inode || !status) throw new PretendFault('ENOENT', path);
    return { ...spot, inode, status };
  }

  function contentsOf(content: FileContent): Pick<Inode, 'bytes' | 'origin'> & { size: number } {
    if (typeof content === 'string' || content instanceof Uint8Array) {
      const bytes = Buffer.from(content);
      return { bytes, size: bytes.length };
    }
    // No size is this one, so whoever compares sizes goes on to read.
    if (content === UNFORESEEN) return { size: Number.NaN };
    const { inode, status } = existing(content.copyOf, true);
    return { bytes: inode.bytes, origin: inode.origin, size: status.size };
  }

  function write(spot: Spot, content: FileContent, attributes: FileAttributes = {}): void {
    if (spot.status?.kind === 'directory') throw new PretendFault('EISDIR', spot.path);
    const old = spot.status?.kind === 'file' ? spot.status : undefined;
    const { mode = old?.mode, uid = old?.uid, gid = old?.gid } = attributes;
    const { size, ...contents } = contentsOf(content);
    tree.put(spot, { ...contents, status: newStatus('file', spot, { mode, uid, gid }, size), entries: new Map() });
  }

  function amend(path: string, followsLast: boolean, change: (status: FileStatus) => Partial<FileStatus>): Inode {
    const spot = existing(path, followsLast);
    spot.inode.status = { ...spot.status, ...change(spot.status), changedMs: ++clockMs };
    if (spot.parent) tree.put(spot, spot.inode);
    return spot.inode;
  }

  const withAttributes =
    ({ mode, uid, gid }: FileAttributes) =>
    (now: FileStatus) => ({
      mode: now.kind === 'symlink' ? now.mode : (mode ?? now.mode),
      uid: uid ?? now.uid,
      gid: gid ?? now.gid,
    });

  return {
    ...reader,
    write: (path, content, attributes) => write(tree.find(path, true), content, attributes),
    replace: (path, content, attributes) => write(tree.find(path, false), content, attributes),
    overwrite(path, content) {
      const { size, bytes, origin } = contentsOf(content);
      Object.assign(
        amend(path, true, () => ({ size, modifiedMs: clockMs })),
        { bytes, origin },
      );
    },
    temporaryPath: (folder) => childOf(folder, `.saltern-preview-${++made}`),
    makeDirectory(path, attributes = {}) {
      const spot = tree.find(path, false);
      if (spot.status) throw new PretendFault('EEXIST', path);
      tree.put(spot, { status: newStatus('directory', spot, attributes), entries: new Map() });
    },
    makeSymlink(path, target) {
      const spot = tree.find(path, false);
      if (spot.status?.kind === 'directory') throw new PretendFault('EISDIR', path);
      tree.put(spot, { status: newStatus('symlink', spot, {}, target.length), target, entries: new Map() });
    },
    makeHardLink(path, target) {
      const inode = amend(target, false, ({ links }) => ({ links: links + 1 }));
      tree.put(tree.find(path, false), inode);
    },
    remove(path) {
      const spot = tree.find(path, false);
      if (spot.status) tree.put(spot, null);
    },
    removeDirectory(path) {
      if (reader.list(path).length > 0) throw new PretendFault('ENOTEMPTY', path);
      tree.put(tree.find(path, false), null);
    },
    rename(from, to) {
      const [source, old] = [existing(from, false), tree.find(to, false)];
      const [isFolder, wasFolder] = [source.status.kind === 'directory', old.status?.kind === 'directory'];
      if (old.status && isFolder !== wasFolder) throw new PretendFault(wasFolder ? 'EISDIR' : 'ENOTDIR', to);
      if (old.path === source.path) return;
      if (wasFolder && reader.list(to).length > 0) throw new PretendFault('ENOTEMPTY', to);
      tree.put(old, source.inode);
      tree.put(tree.find(source.path, false), null);
    },
    setAttributes: (path, attributes) => void amend(path, true, withAttributes(attributes)),
    setLinkAttributes: (path, attributes) => void amend(path, false, withAttributes(attributes)),
    setTimes: (path, accessedMs, modifiedMs) => void amend(path, true, () => ({ accessedMs, modifiedMs })),
    beneath: (_root, path, change) => change(path),
    replaceFromStream: cannotPretend,
    writePart: cannotPretend,
    truncate: cannotPretend,
    writeTemporary: cannotPretend,
    keepingExtendedAttributes: cannotPretend,
    holdExtendedAttributes: cannotPretend,
    restoreExtendedAttributes: cannotPretend,
  };
}
