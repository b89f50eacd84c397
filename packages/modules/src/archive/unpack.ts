import { closeSync, fchmodSync, fchownSync, futimesSync, openSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf, UserError } from '@saltern/data';
import type { FileAttributes, Host } from '@saltern/engine';
import { defaultFileMode } from '../file/managed/write.ts';
import { isWithin, makeFolders } from '../file/paths.ts';
import { temporaryPath } from '../host/temporary.ts';
import type { Archive } from './member.ts';
import { type PlacedMember, type Selection, selectedMembers } from './reading.ts';

export interface UnpackOptions extends Selection {
  /** As root, members get the owner that the archive gives them, unless this is false. */
  readonly keepsOwner?: boolean;
  /** `masked` applies the umask to the archive's modes, and `ignored` goes by the umask alone. */
  readonly modes?: 'masked' | 'ignored';
}

/** Writes members under one folder, which has no link in its own path. */
class Unpacker {
  constructor(
    private readonly host: Host,
    private readonly root: string,
    private readonly options: UnpackOptions,
  ) {}

  /** Where a place really is. Links on the way are followed only if they stay inside. */
  resolve(place: string): string {
    const folder = this.host.files.realPath(dirname(join(this.root, place)));
    if (!isWithin(this.root, folder)) throw new UserError(`it would lie outside the folder, in ${folder}`);
    return join(folder, basename(place));
  }

  attributesOf({ mode, owner, kind }: PlacedMember): FileAttributes {
    const { modes, keepsOwner = true } = this.options;
    const fallback = kind === 'directory' ? undefined : defaultFileMode();
    const masked = mode !== undefined && modes === 'masked' ? mode & 0o777 & ~process.umask() : mode;
    const attributes = { mode: modes === 'ignored' ? fallback : (masked ?? fallback) };
    if (owner === undefined || !keepsOwner || process.geteuid?.() !== 0) return attributes;
    const { user, group } = this.host.accounts;
    return { ...attributes, uid: user(owner.user)?.uid ?? owner.uid, gid: group(owner.group)?.gid ?? owner.gid };
  }

  makeFolder(path: string): void {
    const { files } = this.host;
    if (files.linkStatus(path)?.kind === 'directory') return;
    this.makeFolder(dirname(path));
    files.beneath(this.root, path, (pinned) => {
      files.remove(pinned);
      files.makeDirectory(pinned);
    });
  }

  /** Not synced, as with tar: a disk would take minutes over a large tree. */
  async writeFile(path: string, member: PlacedMember): Promise<void> {
    const { files } = this.host;
    const temporary = temporaryPath(dirname(path));
    const descriptor = files.beneath(this.root, temporary, (pinned) => openSync(pinned, 'wx', 0o600));
    try {
      for await (const chunk of member.content()) writeFileSync(descriptor, chunk);
      const { uid, gid = -1, mode = 0o600 } = this.attributesOf(member);
      if (uid !== undefined) fchownSync(descriptor, uid, gid);
      fchmodSync(descriptor, mode);
      futimesSync(descriptor, new Date(), member.modified);
      files.beneath(this.root, path, (pinned) => files.rename(join(dirname(pinned), basename(temporary)), pinned));
    } catch (error) {
      files.remove(temporary);
      throw error;
    } finally {
      closeSync(descriptor);
    }
  }

  /** Gives the path of a directory whose owner and mode are still to be set. */
  async put(member: PlacedMember): Promise<string | undefined> {
    const { files } = this.host;
    // The destination keeps its own owner and mode, whatever the archive says of `./`.
    if (member.place === '') return undefined;
    const path = this.resolve(member.place);
    if (member.kind === 'directory') {
      if (files.linkStatus(path)?.kind === 'symlink' && files.status(path)?.kind === 'directory') return undefined;
      this.makeFolder(path);
      return path;
    }
    this.makeFolder(dirname(path));
    if (member.kind === 'file') await this.writeFile(path, member);
    else if (member.kind === 'symlink') {
      files.beneath(this.root, path, (pinned) => {
        files.makeSymlink(pinned, member.target);
        files.setLinkAttributes(pinned, this.attributesOf(member));
      });
    } else {
      if (!member.targetPlace) throw new UserError(`its target ${member.target} is not extracted`);
      files.beneath(this.root, this.resolve(member.targetPlace), (target) =>
        files.beneath(this.root, path, (pinned) => files.makeHardLink(pinned, target)),
      );
    }
    return undefined;
  }
}

/** Extracts an archive into a folder, and nowhere else. Each file appears whole or not at all. */
export async function unpack(archive: Archive, folder: string, options: UnpackOptions, host: Host): Promise<void> {
  makeFolders(host.files, folder);
  const root = host.files.realPath(folder);
  const unpacker = new Unpacker(host, root, options);
  const folders: [string, FileAttributes][] = [];
  for await (const member of selectedMembers(archive, options, host)) {
    const made = await unpacker.put(member).catch((cause: unknown) => {
      throw new UserError(`Cannot extract ${member.name}: ${messageOf(cause)}`, { cause });
    });
    if (made !== undefined) folders.push([made, unpacker.attributesOf(member)]);
  }
  // Last, since a folder's mode may forbid writing into it.
  for (const [path, attributes] of folders.reverse()) {
    host.files.beneath(root, path, (pinned) => host.files.setLinkAttributes(pinned, attributes));
  }
}
