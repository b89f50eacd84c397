import { pack } from '@saltern/codecs';
import { UserError, type Value } from '@saltern/values';
import { MAX_MESSAGE_BYTES } from './messages.ts';

export const MINION_PIECE_BYTES = 64 * 1024;
/** A file's chunk goes whole, since files are most of what a master sends. */
export const MASTER_PIECE_BYTES = 576 * 1024;

const MAX_PIECES = MAX_MESSAGE_BYTES / MINION_PIECE_BYTES;
const PIECES_UNDER_WAY = 8;
/** As many as ZeroMQ queues for a peer. */
const MAX_WAITING_MESSAGES = 1000;

export const lengthOf = (parts: readonly Uint8Array[]): number => parts.reduce((sum, { length }) => sum + length, 0);

export interface PieceLink {
  send(frame: Buffer): void;
  /** A message of the other side is complete. */
  onWhole(frame: Buffer): void;
}

/**
 * Carries large messages in pieces, each of which is acknowledged. ZeroMQ takes only a whole frame for a sign of life,
 * and its heartbeats wait behind one, so on a slow link it would cut off a large frame at every try.
 */
export class Pieces {
  /** Of the large messages that have yet to go. */
  waitingBytes = 0;
  /** Of each message, the parts that have yet to go. */
  private readonly waiting: Buffer[][] = [];
  private underWay = 0;
  private received: Uint8Array[] = [];
  private receivedBytes = 0;

  constructor(
    private readonly pieceBytes: number,
    private readonly link: PieceLink,
  ) {}

  /** A small message overtakes large ones. False when the other side is so far behind that the queue is full. */
  send(...parts: Buffer[]): boolean {
    if (lengthOf(parts) > this.pieceBytes) return this.sendAsPieces(...parts);
    this.link.send(parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts));
    return true;
  }

  sendAsPieces(...parts: Buffer[]): boolean {
    if (this.waiting.length >= MAX_WAITING_MESSAGES) return false;
    this.waiting.push(parts);
    this.waitingBytes += lengthOf(parts);
    this.sendMore();
    return true;
  }

  /** False for a message that is neither a piece nor the receipt for one. */
  take([kind, bytes, isLast]: readonly Value[]): boolean {
    if (kind === 'piece') this.gather(bytes, isLast === true);
    else if (kind !== 'taken') return false;
    else if (this.underWay === 0) throw new UserError('it is the receipt for no piece');
    else {
      this.underWay--;
      this.sendMore();
    }
    return true;
  }

  private sendMore(): void {
    for (let [parts] = this.waiting; parts && this.underWay < PIECES_UNDER_WAY; [parts] = this.waiting) {
      const part = parts.shift() as Buffer;
      const bytes = part.subarray(0, this.pieceBytes);
      if (part.length > bytes.length) parts.unshift(part.subarray(bytes.length));
      const isLast = parts.length === 0;
      if (isLast) this.waiting.shift();
      this.waitingBytes -= bytes.length;
      this.underWay++;
      this.link.send(pack(['piece', bytes, isLast]));
    }
  }

  private gather(bytes: Value | undefined, isLast: boolean): void {
    if (!(bytes instanceof Uint8Array)) throw new UserError('it is a piece without bytes');
    this.receivedBytes += bytes.length;
    if (this.receivedBytes > MAX_MESSAGE_BYTES)
      throw new UserError(`it is larger than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
    if (this.received.push(bytes) > MAX_PIECES) throw new UserError(`it has more than ${MAX_PIECES} pieces`);
    this.link.send(pack(['taken']));
    if (!isLast) return;
    const whole = Buffer.concat(this.received);
    [this.received, this.receivedBytes] = [[], 0];
    this.link.onWhole(whole);
  }
}
