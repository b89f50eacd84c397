import { UserError } from '@saltern/values';

/** A child's end of its channel. Not standard output, where users' code may print. */
export const CHANNEL_DESCRIPTOR = 3;
/** Set for a child, which removes it so that its own commands do not inherit it. */
export const CHANNEL_VARIABLE = 'SALTERN_CHANNEL';

const HEADER_BYTES = 4;

/** One message on a stream: its length, then its bytes. */
export function framed(body: Uint8Array): Buffer {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(body.length);
  return Buffer.concat([header, body]);
}

export class FrameReader {
  private held: Buffer[] = [];
  private heldBytes = 0;
  private neededBytes = HEADER_BYTES;

  constructor(private readonly maxBytes = Infinity) {}

  /** The messages that this chunk completes. */
  *take(chunk: Buffer): Generator<Buffer> {
    this.held.push(chunk);
    this.heldBytes += chunk.length;
    if (this.heldBytes < this.neededBytes) return;
    let rest = Buffer.concat(this.held);
    for (;;) {
      this.neededBytes = HEADER_BYTES + (rest.length < HEADER_BYTES ? 0 : rest.readUInt32BE());
      if (this.neededBytes > this.maxBytes)
        throw new UserError(`A request can hold at most ${this.maxBytes / 2 ** 20} MiB`);
      if (rest.length < this.neededBytes) break;
      yield rest.subarray(HEADER_BYTES, this.neededBytes);
      rest = rest.subarray(this.neededBytes);
    }
    [this.held, this.heldBytes] = [[rest], rest.length];
  }
}
