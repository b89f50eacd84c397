import { localHost, type OpenFile } from '@saltern/host';

/** More waits for the next look. */
export const MOST_BYTES_A_LOOK = 2 ** 20;

/** What is added to a file from the first `read` on, also when the file is rotated or emptied. */
export class FileTail {
  private file?: OpenFile;
  private inode?: number;
  private offset = 0;
  private hasLooked = false;

  /** `wholeLength` tells how many of some bytes make whole records. */
  constructor(
    private readonly path: string,
    private readonly wholeLength: (bytes: Buffer) => number,
  ) {}

  read(): Buffer {
    const status = localHost.files.status(this.path);
    if (status && status.kind !== 'file') throw new Error(`${this.path} is not a plain file`);
    if (status && status.inode !== this.inode) {
      const restOfTheOld = this.next();
      if (restOfTheOld.length > 0) return restOfTheOld;
      this.close();
      this.file = localHost.files.open(this.path);
      [this.inode, this.offset] = [status.inode, this.hasLooked ? 0 : this.file.size];
    } else if (status && status.size < this.offset) this.offset = 0;
    this.hasLooked = true;
    return status?.size === this.offset ? Buffer.alloc(0) : this.next();
  }

  close(): void {
    this.file?.close();
    this.file = this.inode = undefined;
  }

  private next(): Buffer {
    const bytes = this.file?.readAt(this.offset, MOST_BYTES_A_LOOK) ?? Buffer.alloc(0);
    const length = this.wholeLength(bytes);
    this.offset += length;
    return bytes.subarray(0, length);
  }
}
