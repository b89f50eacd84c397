/** A regular file of a tree, readable on this machine: in the file roots themselves, or in the minion's cache. */
export interface TreeFile {
  readonly localPath: string;
  readonly size: number;
  /** The permission bits that the file has in the file roots. */
  readonly mode: number;
  /** Hex SHA-256 of the contents. */
  sha256(): string;
  /** A snapshot's file is read with this: its `localPath` fails once the file there has been edited. */
  keptBytes?(): Buffer;
  /** Where a snapshot's file was, and how it looked if there is no copy of it. */
  readonly origin?: { readonly path: string; readonly stamp?: string };
  /** For a file of gitfs: the bare repository, the commit that is served, and its path in that. */
  readonly inGit?: { readonly repository: string; readonly commit: string; readonly path: string };
}

export type Commit = {
  /** Shortened. */
  readonly id: string;
  readonly author: string;
  /** The author's, in ISO 8601 and UTC. */
  readonly date: string;
  readonly subject: string;
};

/**
 * A file's lines by the change that made them, newest first. `lines` holds the first and last line of each stretch.
 * A change without a commit is not committed. Lines that are older than a shallow clone are in none.
 */
export type Blame = { readonly commit?: Commit; readonly lines: [first: number, last: number][] }[];

/** Paths are relative to the environment's root, sorted, and separated by `/`. */
export interface TreeListing {
  readonly files: readonly string[];
  readonly directories: readonly string[];
  /** Each symbolic link with its target as written. One that is followed is also among the files or directories. */
  readonly symlinks: ReadonlyMap<string, string>;
}

/**
 * The files behind `salt://`, or the pillar roots. An instance serves one job or one compile and may remember what
 * it has seen; the next gets a new one, and so sees every edit. No path leads outside the roots.
 */
export interface FileTree {
  environments(): Promise<readonly string[]>;
  find(saltenv: string, path: string): Promise<TreeFile | undefined>;
  /** Everything under a folder, or in the whole environment. Call it before finding many files there. */
  list(saltenv: string, folder?: string): Promise<TreeListing>;
  /** Only where the files are another machine's, which has to be asked. */
  blame?(saltenv: string, path: string): Promise<Blame | undefined>;
}

/** The SLS names that a minion gets, by environment, in the order of the top files. */
export type TopMatches = Map<string, string[]>;
