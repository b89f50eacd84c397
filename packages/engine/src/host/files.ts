export type FileKind = 'file' | 'directory' | 'symlink' | 'fifo' | 'socket' | 'block' | 'character';

export interface FileStatus {
  readonly kind: FileKind;
  /** Permission bits, with setuid, setgid and sticky. */
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  readonly size: number;
  readonly inode: number;
  readonly accessedMs: number;
  readonly modifiedMs: number;
  readonly changedMs: number;
}

export interface FileAttributes {
  readonly mode?: number;
  readonly uid?: number;
  readonly gid?: number;
}

export type FileContent = string | Uint8Array | { readonly copyOf: string };

/** Synchronous, since a job has its process to itself and a thread pool would cost more than the calls do. */
export interface FileReader {
  /** Of what the path leads to; `undefined` when that is nothing. */
  status(path: string): FileStatus | undefined;
  /** Of the path itself, even when it is a symbolic link. */
  linkStatus(path: string): FileStatus | undefined;
  /** `undefined` when there is no such file. */
  read(path: string): Buffer | undefined;
  /** The sorted names in a directory. */
  list(path: string): string[];
  linkTarget(path: string): string;
  realPath(path: string): string;
  /** A hex digest, computed in constant memory. */
  digest(path: string, algorithm: string): string;
}

export interface FileWriter extends FileReader {
  /**
   * Replaces the file that the path leads to, whole or not at all. Attributes that are not given stay as the old
   * file had them.
   */
  write(path: string, content: FileContent, attributes?: FileAttributes): void;
  makeDirectory(path: string, attributes?: FileAttributes): void;
  makeSymlink(path: string, target: string): void;
  /** Removes a file, a link or a whole directory; nothing there is no error. */
  remove(path: string): void;
  rename(from: string, to: string): void;
  setAttributes(path: string, attributes: FileAttributes): void;
  setTimes(path: string, accessedMs: number, modifiedMs: number): void;
}
