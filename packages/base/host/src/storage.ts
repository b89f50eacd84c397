import type { LockAttempt, LockHolder, WriteOptions } from '@saltern/disk';

export type { LockHolder };

/** A file that only grows. What is appended outlasts the process at once, and a power cut once it is synced. */
export interface GrowingFile {
  append(bytes: Uint8Array): void;
  sync(): void;
  close(): void;
}

/**
 * The minion's own folders, such as `cachedir` and `data_dir`. They are no part of the managed machine: a preview
 * writes here too, and nothing here is undone. What is made is private, and missing folders are made on the way.
 */
export interface Storage {
  has(path: string): boolean;
  /** `undefined` when there is no such file. */
  read(path: string): Buffer | undefined;
  list(folder: string): string[];
  /** Gives the path back. */
  makeFolder(path: string): string;
  /** Whole or not at all. */
  write(path: string, content: string | Uint8Array, options?: WriteOptions): void;
  /** Whole or not at all, and not synced. */
  save(path: string, chunks: AsyncIterable<Uint8Array>): Promise<void>;
  /** Takes a copy of a file of the machine, through no planted link. */
  copyIn(path: string, from: string): void;
  append(path: string, content: string | Uint8Array): void;
  /** Makes the file if it is missing, and holds it open. */
  openToAppend(path: string): GrowingFile;
  /** A file or a whole folder; nothing there is no error. */
  remove(path: string): void;
  /** A lock is a folder, and a process that dies frees it at once. `note` is what `lockHolder` tells others. */
  tryLock(folder: string, note?: string): Promise<LockAttempt>;
  withLock<T>(folder: string, work: () => T | Promise<T>, note?: string): Promise<T>;
  lockHolder(folder: string): LockHolder | undefined;
}
