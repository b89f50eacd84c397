import type { Socket } from 'node:net';
import type { MasterKey } from '@saltern/keys';
import { UserError } from '@saltern/values';
import { CurveHandshake, type CurveSession } from './curve.ts';
import { hurry, LARGE_BYTES, mayTake } from './intake.ts';
import { atLowPriority } from './low-priority.ts';
import { MAX_MESSAGE_BYTES } from './messages.ts';
import { lengthOf } from './pieces.ts';
import { CURVE_OVERHEAD_BYTES } from './sockets.ts';
import {
  ChunkReader,
  COMMAND,
  type FrameListener,
  Frames,
  frameHeadOf,
  greetingOf,
  PING,
  pongFor,
  type Reading,
  readFrameHead,
  readGreeting,
  socketTypeOf,
} from './zmtp.ts';

const [HAS_MORE, IS_COMMAND] = [1, 2];
/** A minion that does not read must not fill the master's memory. Its own open requests can account for half. */
export const MAX_UNSENT_BYTES = 256 * 2 ** 20;
/** A small message takes many times its size while it waits. */
const MAX_UNSENT_MESSAGES = 16_384;
const LINGER_MS = 3000;
const NO_BYTES = Buffer.alloc(0);

export interface CurveListener {
  /** The size beyond which the next message is refused unread. */
  maxBytes(): number;
  /** Without it, a message may wait for a later turn. */
  hasPriority(): boolean;
  onMessage(frame: Buffer): void;
  /** The connection is closed after this. */
  onFault(error: unknown): void;
}

function routingIdIn(properties: Buffer): Buffer {
  for (let at = 0; at < properties.length; ) {
    const sizeAt = at + 1 + properties.readUInt8(at);
    const end = sizeAt + 4 + properties.readUInt32BE(sizeAt);
    if (properties.toString('latin1', at + 1, sizeAt) === 'Identity') return properties.subarray(sizeAt + 4, end);
    at = end;
  }
  throw new UserError('it has no routing id');
}

/** A minion's DEALER socket as the master sees it: messages of one frame each, encrypted by CURVE. */
export class CurveSocket implements FrameListener {
  /** Set before the first message. */
  routingId: Buffer = NO_BYTES;
  private session?: CurveSession;
  private isClosing = false;
  private readonly reader: ChunkReader;
  private queuedChunk?: Buffer;
  private isInQueue = false;
  private unsentMessages = 0;

  constructor(
    private readonly socket: Socket,
    masterKeys: readonly MasterKey[],
    private readonly listener: CurveListener,
  ) {
    this.reader = new ChunkReader(socket, this.handshake(masterKeys));
    socket.on('data', (chunk) => this.take(chunk)).on('end', () => this.feedQueued());
    socket.write(greetingOf('CURVE'));
  }

  /** The public key that the minion has addressed. It is there before the first message. */
  get masterKey(): Buffer {
    return (this.session as CurveSession).masterKey;
  }

  send(frame: Buffer): void {
    hurry(this.socket);
    this.mention(frame);
  }

  /** For a message that has no answer, and so is no reason to read this minion before others. */
  mention(frame: Buffer): void {
    if (this.socket.writableLength > MAX_UNSENT_BYTES || this.unsentMessages > MAX_UNSENT_MESSAGES)
      this.socket.destroy();
    else if (this.session) this.write(0, this.session.seal(0, frame));
  }

  /** ZeroMQ's own thread answers, so a busy minion does and a stopped one does not. */
  ping(): void {
    this.command(PING);
  }

  close(): void {
    if (this.isClosing || this.socket.destroyed) return;
    this.isClosing = true;
    // A minion hangs up when it has read why. Were we first, its ZeroMQ could report that and drop the reason.
    setTimeout(() => this.socket.destroy(), LINGER_MS).unref();
  }

  private take(chunk: Buffer): void {
    if (this.isClosing) return;
    // No more than one small chunk is queued. A stranger's large one is refused at once, and not kept.
    this.feedQueued();
    const maxBytes = this.listener.maxBytes();
    if (maxBytes === MAX_MESSAGE_BYTES && !mayTake(this.socket, chunk, this.reader.partBytes)) return;
    if (!this.listener.hasPriority() && chunk.length <= Math.min(maxBytes, LARGE_BYTES - 1)) this.queue(chunk);
    else this.feed(chunk);
  }

  private queue(chunk: Buffer): void {
    this.queuedChunk = chunk;
    if (this.isInQueue) return;
    this.isInQueue = true;
    atLowPriority(() => {
      this.isInQueue = false;
      this.feedQueued();
    });
  }

  private feedQueued(): void {
    const chunk = this.queuedChunk;
    this.queuedChunk = undefined;
    if (chunk) this.feed(chunk);
  }

  private feed(chunk: Buffer): void {
    try {
      if (!this.isClosing) this.reader.feed(chunk);
    } catch (error) {
      this.listener.onFault(error);
      this.close();
      this.socket.pause();
    }
  }

  private command(body: string | undefined): void {
    if (body && this.session && !this.socket.writableNeedDrain)
      this.write(0, this.session.seal(IS_COMMAND, Buffer.from(body, 'latin1')));
  }

  private write(flags: number, parts: readonly Uint8Array[]): void {
    if (!this.socket.writable) return;
    const bytes = Buffer.concat([frameHeadOf(flags, lengthOf(parts)), ...parts]);
    if (this.socket.writableLength === 0) this.socket.write(bytes);
    else {
      this.unsentMessages++;
      this.socket.write(bytes, () => this.unsentMessages--);
    }
  }

  checkSize(size: number): void {
    if (size > this.listener.maxBytes() + CURVE_OVERHEAD_BYTES) throw new UserError('it is too long');
  }

  onFrame(message: Buffer): void {
    const { flags, body } = (this.session as CurveSession).open(message);
    if (flags & HAS_MORE) throw new UserError('it has more than one frame');
    if (flags & IS_COMMAND) this.command(pongFor(body));
    else this.listener.onMessage(body);
  }

  private *frame(): Reading<Buffer> {
    const { size } = yield* readFrameHead();
    this.checkSize(size);
    return yield size;
  }

  private *handshake(masterKeys: readonly MasterKey[]): Reading<Frames> {
    yield* readGreeting('CURVE');
    const handshake = new CurveHandshake(masterKeys, yield* this.frame(), (welcome) => this.write(COMMAND, welcome));
    // A copy outside the pool of small buffers, all of which it would keep alive.
    this.routingId = Buffer.from(new Uint8Array(routingIdIn(handshake.initiate(yield* this.frame()))).buffer);
    const { command, session } = handshake.ready(socketTypeOf('ROUTER'));
    this.write(COMMAND, command);
    this.session = session;
    return new Frames(this);
  }
}
