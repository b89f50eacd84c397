import { applyDelta, DeltaBase, DeltaBases } from './delta.ts';

export const COMPRESSED_FROM_BYTES = 1024;

/** Bytes that wait in memory. */
export class Packed {
  readonly heldBytes: number;
  /** Latin-1, since a small buffer keeps its whole pool alive. */
  private readonly text: string;

  constructor(
    readonly size: number,
    held: Buffer,
    private readonly base?: DeltaBase,
  ) {
    [this.heldBytes, this.text] = [held.length, held.toString('latin1')];
  }

  bytes(): Buffer {
    const held = Buffer.from(this.text, 'latin1');
    return this.base ? applyDelta(held, this.base.bytes) : held;
  }
}

/** Compresses messages that are much alike, such as a fleet's returns, each against the first of its kind. */
export class Compactor {
  private readonly bases = new DeltaBases<symbol>();

  held(bytes: Buffer): Packed {
    if (bytes.length < COMPRESSED_FROM_BYTES) return new Packed(bytes.length, bytes);
    const found = this.bases.deltaTo(bytes);
    if (found) return new Packed(bytes.length, found.delta, found.base);
    const base = this.bases.add(Symbol(), bytes) ?? new DeltaBase();
    return new Packed(bytes.length, base.deltaTo(bytes), base);
  }
}
