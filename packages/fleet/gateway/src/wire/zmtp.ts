import type { Socket } from 'node:net';
import {
  ChunkReader,
  COMMAND,
  frameHeadOf,
  greetingOf,
  LONG,
  MORE,
  PING,
  pongFor,
  type Reading,
  readFrameHead,
  readGreeting,
  socketTypeOf,
} from '@saltern/bus';
import { UserError } from '@saltern/values';

// ZMTP without security, as far as a Salt minion uses it.

const MAX_FRAMES = 4;
/** The frames before the last only say where an answer goes, and come back with it. */
const ENVELOPE_FRAME_BYTES = 255;
const MAX_UNSENT_BYTES = 128 * 2 ** 20;

/** Anyone may send a frame up to this size. */
export const SMALL_FRAME_BYTES = 64 * 1024;
/** How much of a larger one `admit` is shown. */
const HEAD_BYTES = 128;

interface ZmtpListener {
  /** At a subscriber's first subscription. */
  onSubscribed?(): void;
  onMessage(frames: Buffer[]): void;
  /**
   * Whether to take in a large frame, which must be the last of its message. Gives what to call when it is no longer
   * held. One that is not admitted is passed over, never stored, and arrives empty.
   */
  admit?(size: number, head: Buffer): (() => void) | undefined;
  /** The peer broke the protocol, or a listener threw. The connection is closed. */
  onFault(error: unknown): void;
}

/** One peer's connection to a socket of ours. */
export class ZmtpConnection {
  /** When bytes last came. */
  heardAt = performance.now();
  private answersPings = false;
  private isClosedByUs = false;
  /** Whether a subscriber has asked for topics, once it has asked for anything. */
  private wantsTopics?: boolean;
  private release?: () => void;

  constructor(
    private readonly socket: Socket,
    private readonly type: 'ROUTER' | 'PUB',
    private readonly listener: ZmtpListener,
  ) {
    const reader = new ChunkReader(socket, this.read());
    socket.on('error', () => {});
    socket.on('close', () => {
      this.release?.();
      if (reader.isWithinPart && !this.isClosedByUs) listener.onFault(new UserError('it is cut short'));
    });
    socket.on('data', (chunk) => {
      this.heardAt = performance.now();
      try {
        reader.feed(chunk);
      } catch (error) {
        this.close();
        listener.onFault(error);
      }
    });
    socket.write(greetingOf('NULL'));
    this.command(`\x05READY${socketTypeOf(type)}`);
  }

  send(frames: readonly Buffer[]): void {
    // A peer that does not read must not fill the master's memory.
    if (this.socket.writableLength > MAX_UNSENT_BYTES) this.close();
    const last = frames.length - 1;
    const parts = frames.flatMap((frame, index) => [frameHeadOf(index < last ? MORE : 0, frame.length), frame]);
    if (this.socket.writable) this.socket.write(Buffer.concat(parts));
  }

  /** Salt 3007 reads each frame as a message, so only a subscriber that filters gets the topic. */
  publish(topic: string, message: Buffer): void {
    this.send(this.wantsTopics ? [Buffer.from(topic), message] : [message]);
  }

  /** False for a peer that is too old to answer. ZeroMQ's own thread does, so a busy minion answers and a stopped one not. */
  ping(): boolean {
    if (this.answersPings) this.command(PING);
    return this.answersPings;
  }

  close(): void {
    this.isClosedByUs = true;
    this.socket.destroy();
  }

  private command(body: string): void {
    if (this.socket.writable && !this.socket.writableNeedDrain)
      this.socket.write(Buffer.concat([frameHeadOf(COMMAND, body.length), Buffer.from(body, 'latin1')]));
  }

  /** ZMTP 3.1 has a command for it, where 3.0 has a message. */
  private noteSubscription(flags: number, body: Buffer): void {
    const mark = flags & COMMAND ? '\x09SUBSCRIBE' : '\x01';
    if (this.wantsTopics !== undefined || body.toString('latin1', 0, mark.length) !== mark) return;
    this.wantsTopics = body.length > mark.length;
    this.listener.onSubscribed?.();
  }

  private *read(): Reading<never> {
    this.answersPings = (yield* readGreeting('NULL')).answersPings;
    const ready = yield* this.frame();
    if (!(ready.flags & COMMAND) || ready.body.toString('latin1', 0, 6) !== '\x05READY')
      throw new UserError('it comes before the handshake');

    for (let frames: Buffer[] = []; ; ) {
      const { flags, body } = yield* this.frame();
      if (this.type === 'PUB') this.noteSubscription(flags, body);
      if (flags & COMMAND) {
        const pong = pongFor(body);
        if (pong) this.command(pong);
      } else if (frames.push(body) > MAX_FRAMES) throw new UserError(`it has more than ${MAX_FRAMES} frames`);
      else if (!(flags & MORE)) {
        this.listener.onMessage(frames);
        frames = [];
      }
    }
  }

  private *frame(): Reading<{ flags: number; body: Buffer }> {
    const { flags, size } = yield* readFrameHead();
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
