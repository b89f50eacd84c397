import type { Socket } from 'node:net';
import { UserError } from '@saltern/data';

// ZeroMQ's wire protocol, ZMTP 3 without security (rfc.zeromq.org/spec/37), as far as a Salt minion uses it. The library
// cannot serve here: it does not tell subscribers apart, nor say where a peer is, nor drop one, nor bound a message.

const GREETING = Buffer.concat([Buffer.from('ff00000000000000017f0301', 'hex'), Buffer.from('NULL')], 64);
const [MORE, LONG, COMMAND] = [1, 2, 4];
const MAX_FRAMES = 4;
/** The frames before the last only say where an answer goes, and come back with it. */
const ENVELOPE_FRAME_BYTES = 255;
const MAX_UNSENT_BYTES = 128 * 2 ** 20;
const PING_CONTEXT_AT = '\x04PING'.length + 2;

/** Anyone may send a frame up to this size. */
export const SMALL_FRAME_BYTES = 64 * 1024;
/** How much of a larger one `admit` is shown. */
const HEAD_BYTES = 128;

export interface ZmtpListener {
  onReady?(): void;
  onMessage(frames: Buffer[]): void;
  /**
   * Whether to take in a large frame, which must be the last of its message. Gives what to call when it is no longer
   * held. One that is not admitted is passed over, never stored, and arrives empty.
   */
  admit?(size: number, head: Buffer): (() => void) | undefined;
  /** The peer broke the protocol, or a listener threw. The connection is closed. */
  onFault(error: unknown): void;
}

/** Bytes to wait for, and whether to throw them away. */
type Need = number | { readonly skip: number };
type Reading<Result> = Generator<Need, Result, Buffer>;

function headOf(flags: number, size: number): Buffer {
  if (size < 256) return Buffer.of(flags, size);
  const head = Buffer.alloc(9, flags | LONG);
  head.writeBigUInt64BE(BigInt(size), 1);
  return head;
}

/** One peer's connection to a socket of ours. */
export class ZmtpConnection {
  /** When bytes last came. */
  heardAt = performance.now();
  private answersPings = false;
  private readonly reading = this.read();
  private need = this.reading.next().value as Need;
  /** Made only when a part spans chunks, and copied into, so that a trickle of tiny ones costs no more than their bytes. */
  private part?: Buffer;
  private filled = 0;
  private release?: () => void;

  constructor(
    private readonly socket: Socket,
    type: 'ROUTER' | 'PUB',
    private readonly listener: ZmtpListener,
  ) {
    socket.on('error', () => {});
    socket.on('close', () => {
      this.release?.();
      if (this.filled > 0) listener.onFault(new UserError('it is cut short'));
    });
    socket.on('data', (chunk) => {
      this.heardAt = performance.now();
      try {
        this.feed(chunk);
      } catch (error) {
        this.close();
        listener.onFault(error);
      }
    });
    socket.write(GREETING);
    this.command(`\x05READY\x0bSocket-Type\0\0\0${String.fromCharCode(type.length)}${type}`);
  }

  send(frames: readonly Buffer[]): void {
    // A peer that does not read must not fill the master's memory.
    if (this.socket.writableLength > MAX_UNSENT_BYTES) this.close();
    const last = frames.length - 1;
    const parts = frames.flatMap((frame, index) => [headOf(index < last ? MORE : 0, frame.length), frame]);
    if (this.socket.writable) this.socket.write(Buffer.concat(parts));
  }

  /** False for a peer that is too old to answer. ZeroMQ's own thread does, so a busy minion answers and a stopped one not. */
  ping(): boolean {
    if (this.answersPings) this.command('\x04PING\0\0');
    return this.answersPings;
  }

  close(): void {
    this.filled = 0;
    this.socket.destroy();
  }

  private command(body: string): void {
    if (this.socket.writable && !this.socket.writableNeedDrain)
      this.socket.write(Buffer.concat([headOf(COMMAND, body.length), Buffer.from(body, 'latin1')]));
  }

  private feed(chunk: Buffer): void {
    for (let at = 0; !this.socket.destroyed; ) {
      const size = typeof this.need === 'number' ? this.need : this.need.skip;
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
      [this.part, this.filled] = [undefined, 0];
      this.need = this.reading.next(whole).value as Need;
    }
  }

  private *read(): Reading<never> {
    const start = yield 11;
    if (start[0] !== 0xff || start[9] !== 0x7f || start.readUInt8(10) < 3) throw new UserError('it is not ZeroMQ 4');
    const rest = yield GREETING.length - 11;
    if (rest.toString('latin1', 1, 6) !== 'NULL\0') throw new UserError('it asks for encryption by ZeroMQ');
    this.answersPings = start[10] !== 3 || rest[0] !== 0;
    const ready = yield* this.frame();
    if (!(ready.flags & COMMAND) || ready.body.toString('latin1', 0, 6) !== '\x05READY')
      throw new UserError('it comes before the handshake');
    this.listener.onReady?.();

    for (let frames: Buffer[] = []; ; ) {
      const { flags, body } = yield* this.frame();
      if (flags & COMMAND) {
        if (body.toString('latin1', 0, 5) === '\x04PING')
          this.command(`\x04PONG${body.toString('latin1', PING_CONTEXT_AT, PING_CONTEXT_AT + 16)}`);
      } else if (frames.push(body) > MAX_FRAMES) throw new UserError(`it has more than ${MAX_FRAMES} frames`);
      else if (!(flags & MORE)) {
        this.listener.onMessage(frames);
        frames = [];
      }
    }
  }

  private *frame(): Reading<{ flags: number; body: Buffer }> {
    const flags = (yield 1).readUInt8();
    const size = flags & LONG ? Number((yield 8).readBigUInt64BE()) : (yield 1).readUInt8();
    if (size <= (flags & MORE ? ENVELOPE_FRAME_BYTES : SMALL_FRAME_BYTES)) return { flags, body: yield size };
    if (flags !== LONG || size >= 2 ** 32 || !this.listener.admit) throw new UserError(`a frame has ${size} bytes`);
    const head = yield HEAD_BYTES;
    this.release = this.listener.admit(size, head);
    if (!this.release) {
      yield { skip: size - HEAD_BYTES };
      return { flags, body: Buffer.alloc(0) };
    }
    const body = Buffer.concat([head, yield size - HEAD_BYTES]);
    this.release();
    this.release = undefined;
    return { flags, body };
  }
}
