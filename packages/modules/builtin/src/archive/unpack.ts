import { basename, dirname, join } from 'node:path';
import { defaultFileMode, type FileAttributes, type Host, isWithin, makeFolders, runOrFail } from '@saltern/kit';
import { messageOf, UserError } from '@saltern/values';
import type { Archive } from './member.ts';
import { type PlacedMember, type Selection, selectedMembers } from './reading.ts';

export interface UnpackOptions extends Selection {
  /** As root, members get the owner that the archive gives them, unless this is false. */
  readonly keepsOwner?: boolean;
  /** `masked` applies the umask to the archive's modes, and `ignored` goes by the umask alone. */
  readonly modes?: 'masked' | 'ignored';
  readonly numericOwner?: boolean;
  /** Files get the time at which they are extracted. */
  readonly touches?: boolean;
  /** Which of the files that are there already stay as they are. */
  readonly keeps?: 'all' | 'newer';
  /** Folders that are there already keep their owner and mode. */
  readonly keepsFolders?: boolean;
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
    const { modes, numericOwner, keepsOwner = true } = this.options;
    const fallback = kind === 'directory' ? undefined : defaultFileMode(this.host);
    const masked = mode !== undefined && modes === 'masked' ? mode & 0o777 & ~this.host.process.umask() : mode;
    const attributes = { mode: modes === 'ignored' ? fallback : (masked ?? fallback) };
    if (owner === undefined || !keepsOwner || this.host.process.uid !== 0) return attributes;
    if (numericOwner) return { ...attributes, uid: owner.uid, gid: owner.gid };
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

  writeFile(path: string, member: PlacedMember): Promise<void> {
    const modified = this.options.touches ? undefined : member.modified;
    const options = { root: this.root, attributes: this.attributesOf(member), modified };
    return this.host.files.replaceFromStream(path, member.content(), options);
  }

  async makeNode(path: string, { node = [] }: PlacedMember): Promise<void> {
    const { files, commands } = this.host;
    files.beneath(this.root, path, (pinned) => files.remove(pinned));
    await files.pin(dirname(path), (folder) =>
      runOrFail(commands, ['mknod', '--', `${folder}/${basename(path)}`, ...node], { umask: 0o777 }),
    );
  }

  isKept(path: string, { kind, modified }: PlacedMember): boolean {
    const { keeps, keepsFolders } = this.options;
    const found = keeps || keepsFolders ? this.host.files.linkStatus(path) : undefined;
    if (found === undefined) return false;
    if (kind === 'directory') return found.kind === 'directory';
    return keeps === 'all' || (keeps === 'newer' && found.modifiedMs >= modified.getTime());
  }

  /** Gives the path of what has still to get its owner and mode. */
  async put(member: PlacedMember): Promise<string | undefined> {
    const { files } = this.host;
    // The destination keeps its own owner and mode, whatever the archive says of `./`.
    if (member.place === '') return undefined;
    const path = this.resolve(member.place);
    if (this.isKept(path, member)) return undefined;
    if (member.kind === 'directory') {
      if (files.linkStatus(path)?.kind === 'symlink' && files.status(path)?.kind === 'directory') return undefined;
      this.makeFolder(path);
      return path;
    }
    this.makeFolder(dirname(path));
    if (member.kind === 'file') await this.writeFile(path, member);
    else if (member.kind === 'node') await this.makeNode(path, member);
    else if (member.kind === 'symlink')
      files.beneath(this.root, path, (pinned) => files.makeSymlink(pinned, member.target));
    else {
      if (!member.targetPlace) throw new UserError(`its target ${member.target} is not extracted`);
      files.beneath(this.root, this.resolve(member.targetPlace), (target) =>
        files.beneath(this.root, path, (pinned) => files.makeHardLink(pinned, target)),
      );
    }
    return member.kind === 'node' || member.kind === 'symlink' ? path : undefined;
  }
}

/** Extracts an archive into a folder, and nowhere else. Each file appears whole or not at all. */
export async function unpack(archive: Archive, folder: string, options: UnpackOptions, host: Host): Promise<void> {
  makeFolders(host.files, folder);
  const root = host.files.realPath(folder);
  const unpacker = new Unpacker(host, root, options);
  const unfinished: [string, PlacedMember][] = [];
  for await (const member of selectedMembers(archive, options, host)) {
    const made = await unpacker.put(member).catch((cause: unknown) => {
      throw new UserError(`Cannot extract ${member.name}: ${messageOf(cause)}`, { cause });
    });
    if (made !== undefined) unfinished.push([made, member]);
  }
  // Last, since a folder's mode may forbid writing into it, and a link of another user's is not followed.
  for (const [path, member] of [...new Map(unfinished)].reverse()) {
    const isReplaced = member.kind === 'symlink' && host.files.linkStatus(path)?.kind !== 'symlink';
    if (!isReplaced)
      host.files.beneath(root, path, (pinned) => host.files.setLinkAttributes(pinned, unpacker.attributesOf(member)));
  }
}
