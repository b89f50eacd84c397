export type ArchiveFormat = 'tar' | 'zip';

export interface Member {
  /** As the archive has it, but for a directory always with a slash at its end. */
  readonly name: string;
  /** A `node` is a device or a named pipe. */
  readonly kind: 'file' | 'directory' | 'symlink' | 'hardLink' | 'node';
  /** Of a node, its operands for `mknod`. */
  readonly node?: readonly string[];
  readonly mode?: number;
  readonly modified: Date;
  readonly owner?: { readonly uid: number; readonly gid: number; readonly user: string; readonly group: string };
  /** Of a link. */
  readonly target: string;
  readonly encrypted?: boolean;
  /** Good only until the next member is asked for. A number is the length of a hole. */
  content(): AsyncIterable<Uint8Array | number>;
}

export interface Archive {
  readonly path: string;
  readonly format: ArchiveFormat;
  readonly password?: string;
}
