/** What is written there is a setting, which no copy of the file brings back. */
export const KERNEL_FILE = /^\/(proc|sys)\//;

/** How many symbolic links Linux follows in one path. */
export const MOST_LINKS = 40;

export type FileKind = 'file' | 'directory' | 'symlink' | 'fifo' | 'socket' | 'block' | 'character';

export interface FileStatus {
  readonly kind: FileKind;
  /** Permission bits, with setuid, setgid and sticky. */
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  readonly size: number;
  readonly inode: number;
  readonly device: number;
  /** How many names the file has. */
  readonly links: number;
  readonly accessedMs: number;
  readonly modifiedMs: number;
  readonly changedMs: number;
}

export interface FileAttributes {
  readonly mode?: number;
  readonly uid?: number;
  readonly gid?: number;
}

export interface FileCopy {
  readonly copyOf: string;
  /** The copy fails if the path has come to lead to another file than this. */
  readonly seenAs?: FileStatus;
  /** The copy gets its ACL and extended attributes too. */
  readonly isExact?: boolean;
}

/** In a preview, what a download would bring. */
export const UNFORESEEN: FileCopy = { copyOf: '' };

export type FileContent = string | Uint8Array | FileCopy;

/** It stays the same file, whatever becomes of its name. */
export interface OpenFile {
  readonly size: number;
  readAt(offset: number, length: number): Buffer;
  close(): void;
}

/** The size and the use of a file system, by the names of statfs(2). */
export type FileSystemSpace = Readonly<Record<'bsize' | 'blocks' | 'bfree' | 'bavail' | 'files' | 'ffree', number>>;

export interface StreamOptions {
  /** No symbolic link between this folder and the path is followed. */
  readonly root: string;
  readonly attributes: FileAttributes;
  readonly modified?: Date;
}

/**
 * Synchronous, since a job has its process to itself and a thread pool would cost more than the calls do.
 *
 * Whatever reads, lists or changes fails on a link that another user planted, wherever in the path it is: a symbolic
 * link of theirs to what they do not own, or a hard link that they may have made to another's file. `status`,
 * `linkStatus` and `mayAccess` only look, and follow any link.
 */
export interface FileReader {
  /** Of what the path leads to; `undefined` when that is nothing. */
  status(path: string): FileStatus | undefined;
  /** Of the path itself, even when it is a symbolic link. */
  linkStatus(path: string): FileStatus | undefined;
  /** `undefined` when there is no such file. A pipe, or a device that might never end, is an error. */
  read(path: string): Buffer | undefined;
  /** The first bytes of a file, or those from an offset on. */
  readPart(path: string, length: number, offset?: number): Buffer;
  /** For a path under /proc or /sys that our own code spelled. Nobody can plant a link there, so none is looked for. */
  readKernelFile(path: string): Buffer;
  /** The file is opened when its first chunk is asked for. */
  stream(path: string): AsyncIterable<Uint8Array>;
  /** To read here and there. The caller closes it. */
  open(path: string): OpenFile;
  /** By one of the system's programs, such as `xz`, for the compressions that Node cannot read itself. */
  decompress(program: string, chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
  /** Of the file system that holds the path. */
  space(path: string): FileSystemSpace;
  /** The sorted names in a directory. */
  list(path: string): string[];
  linkTarget(path: string): string;
  /** Resolves the links in a path, as far as it exists. With `any`, planted ones too, for a name that is only shown. */
  realPath(path: string, links?: 'any'): string;
  /** Whether a planted symbolic link is at the path or on the way to it. */
  isPlanted(path: string): boolean;
  /** Gives `use` a name of what the path leads to, for another program. Links made meanwhile above it do not count. */
  pin<T>(path: string, use: (pinnedPath: string) => Promise<T>): Promise<T>;
  mayAccess(path: string, access: 'read' | 'write' | 'execute'): boolean;
  /** A hex digest, computed in constant memory. */
  digest(path: string, algorithm: string): string;
}

export interface FileWriter extends FileReader {
  /**
   * Replaces the file that the path leads to, whole or not at all. Attributes that are not given stay as the old
   * file had them, as do its ACL and extended attributes.
   */
  write(path: string, content: FileContent, attributes?: FileAttributes): void;
  /** As `write`, but a symbolic link at the path is itself replaced. */
  replace(path: string, content: FileContent, attributes?: FileAttributes): void;
  /** Writes into a file that exists, so that its other names show the change. A failure is undone, but not a kill. */
  overwrite(path: string, content: FileContent): void;
  /**
   * As `replace`, from parts of which a number is the length of a hole. Nothing of the old file is kept and, as with
   * tar, nothing is synced: a disk would take minutes over a large tree.
   */
  replaceFromStream(path: string, parts: AsyncIterable<Uint8Array | number>, options: StreamOptions): Promise<void>;
  /** Writes into a file that exists, in place. */
  writePart(path: string, bytes: Uint8Array, offset: number | 'end'): void;
  truncate(path: string, length: number): void;
  /** For a program that renames new files over these, and so drops their ACLs and extended attributes. */
  keepingExtendedAttributes<T>(paths: readonly string[], work: () => Promise<T>): Promise<T>;
  /** Makes copies without contents of files and folders, which hold their ACLs and extended attributes. */
  holdExtendedAttributes(copies: readonly { readonly holder: string; readonly path: string }[]): void;
  /** Gives a file or folder those of its holder, which must hold no other files. */
  restoreExtendedAttributes(holder: string, path: string): void;
  /** A name in the folder that nobody can guess. What has it is removed at once if this process is killed. */
  temporaryPath(folder: string): string;
  /** Writes a private file of a new name into a folder, and returns its path. The caller removes it. */
  writeTemporary(folder: string, content: FileContent, attributes?: FileAttributes, suffix?: string): string;
  /** Makes one directory, whose parent exists. */
  makeDirectory(path: string, attributes?: FileAttributes): void;
  /** Takes the place of a file or link at the path in one step, as `makeHardLink` does. */
  makeSymlink(path: string, target: string): void;
  makeHardLink(path: string, target: string): void;
  /** Removes a file, a link or a whole directory; nothing there is no error. */
  remove(path: string): void;
  /** Fails unless the directory is empty. */
  removeDirectory(path: string): void;
  /** Within one file system. */
  rename(from: string, to: string): void;
  /** Of what the path leads to. */
  setAttributes(path: string, attributes: FileAttributes): void;
  /** Of the path itself. A symbolic link gets the owner alone, and its target nothing. */
  setLinkAttributes(path: string, attributes: FileAttributes): void;
  /**
   * Runs `change` with another name for `path`, which lies under `root`. It fails if a folder between the two is a
   * symbolic link, and the name stays good even if someone makes one of them a link meanwhile.
   */
  beneath<T>(root: string, path: string, change: (pinnedPath: string) => T): T;
  setTimes(path: string, accessedMs: number, modifiedMs: number): void;
}
