import type { Socket } from 'node:net';
import { UserError } from '@saltern/values';

// ZeroMQ's wire protocol, ZMTP 3 (rfc.zeromq.org/spec/37), for the ports that a master opens. The library cannot serve
// there: it does not bound a message of many frames, nor say where a peer is, nor drop one, nor tell subscribers apart.

export const [MORE, LONG, COMMAND] = [1, 2, 4];
const GREETING_BYTES = 64;
const SIGNATURE_AND_VERSION = 'ff00000000000000017f0301';
const PING_CONTEXT_AT = '\x04PING'.length + 2;

export type Mechanism = 'NULL' | 'CURVE';

/** Bytes to wait for, and whether to throw them away. */
type Need = number | { readonly skip: number };
export type Reading<Result> = Generator<Need, Result, Buffer>;

export const greetingOf = (mechanism: Mechanism): Buffer =>
  Buffer.concat([Buffer.from(SIGNATURE_AND_VERSION, 'hex'), Buffer.from(mechanism)], GREETING_BYTES);

export function frameHeadOf(flags: number, size: number): Buffer {
  // Unlike `Buffer.of` and `Buffer.alloc`, these take their bytes from Node's pool.
  if (size < 256) return Buffer.from([flags, size]);
  const head = Buffer.allocUnsafe(9).fill(flags | LONG);
  head.writeBigUInt64BE(BigInt(size), 1);
  return head;
}

// Commands and their parts, as Latin-1 text.

export const PING = '\x04PING\0\0';

export const socketTypeOf = (type: string): string => `\x0bSocket-Type\0\0\0${String.fromCharCode(type.length)}${type}`;

/** The answer to a command, if that is a ping. */
export const pongFor = (command: Buffer): string | undefined =>
  command.toString('latin1', 0, 5) === '\x04PING'
    ? `\x04PONG${command.toString('latin1', PING_CONTEXT_AT, PING_CONTEXT_AT + 16)}`
    : undefined;

export function* readGreeting(mechanism: Mechanism): Reading<{ answersPings: boolean }> {
  const start = yield 11;
  if (start[0] !== 0xff || start[9] !== 0x7f || start.readUInt8(10) < 3) throw new UserError('it is not ZeroMQ 4');
  const rest = yield GREETING_BYTES - 11;
  if (rest.toString('latin1', 1, mechanism.length + 2) !== `${mechanism}\0`)
    throw new UserError(mechanism === 'NULL' ? 'it asks for encryption by ZeroMQ' : 'it is not encrypted by CURVE');
  return { answersPings: start[10] !== 3 || rest[0] !== 0 };
}

const sizeIn = (bytes: Buffer): number => (bytes.length === 1 ? bytes.readUInt8() : Number(bytes.readBigUInt64BE()));

export function* readFrameHead(): Reading<{ flags: number; size: number }> {
  const flags = (yield 1).readUInt8();
  return { flags, size: sizeIn(yield flags & LONG ? 8 : 1) };
}

export interface FrameListener {
  /** Throws for a frame that is to be refused unread. */
  checkSize(size: number): void;
  onFrame(body: Buffer): void;
}

/**
 * Reads frames for ever, and holds nothing of one while it waits for the next. Generators would hold the last chunk, and
 * be made anew for each frame. With a heartbeat between any two, a large fleet would fill V8's old generation with both.
 */
export class Frames {
  private awaited: 'flags' | 'size' | 'body' = 'flags';

  constructor(private readonly listener: FrameListener) {}

  /** Gives the number of bytes that it needs next. It begins with one. */
  take(bytes: Buffer): number {
    if (this.awaited === 'flags') {
      this.awaited = 'size';
      return bytes.readUInt8() & LONG ? 8 : 1;
    }
    if (this.awaited === 'size') {
      const size = sizeIn(bytes);
      this.listener.checkSize(size);
      this.awaited = 'body';
      return size;
    }
    this.awaited = 'flags';
    this.listener.onFrame(bytes);
    return 1;
  }
}

/**
 * Gives a `Reading` the bytes that it asks for, however they were cut, and then the `Frames` that it may end with. It
 * holds no more than those bytes.
 */
export class ChunkReader {
  private reading: Reading<Frames> | Frames;
  private need: Need;
  /** Made only when a part spans chunks, and copied into, so that a trickle of tiny ones costs no more than their bytes. */
  private part?: Buffer;
  private filled = 0;

  constructor(
    private readonly socket: Pick<Socket, 'destroyed'>,
    reading: Reading<Frames>,
  ) {
    this.reading = reading;
    this.need = reading.next().value as Need;
  }

  get isWithinPart(): boolean {
    return this.filled > 0;
  }

  /** The whole size of what it is waiting for. */
  get partBytes(): number {
    return typeof this.need === 'number' ? this.need : this.need.skip;
  }

  /** Throws what the reading throws. */
  feed(chunk: Buffer): void {
    for (let at = 0; !this.socket.destroyed; ) {
      const size = this.partBytes;
      const taken = chunk.subarray(at, at + size - this.filled);
      if (taken.length === 0 && size > 0) return;
      if (typeof this.need === 'number' && taken.length < size) {
        this.part ??= Buffer.allocUnsafe(size);
        taken.copy(this.part, this.filled);
      }
      at += taken.length;
      this.filled += taken.length;
      if (this.filled < size) return;
      const whole = this.part ?? taken;
      this.part = undefined;
      this.filled = 0;
      this.need = this.needAfter(whole);
    }
  }

  private needAfter(bytes: Buffer): Need {
    if (this.reading instanceof Frames) return this.reading.take(bytes);
    const { done, value } = this.reading.next(bytes);
    if (!done) return value;
    this.reading = value;
    return 1;
  }
}
