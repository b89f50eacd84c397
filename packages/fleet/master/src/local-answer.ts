import { once } from 'node:events';
import type { Socket } from 'node:net';
import { framed } from '@saltern/channel';
import { Compactor, Packed, pack } from '@saltern/codecs';
import type { Loose } from '@saltern/values';
import { giveWay } from './turns.ts';

export const MAX_BACKLOG_BYTES = 64 * 2 ** 20;

export interface Answer<Item = Loose> {
  /** It never drops an item. While the reader is behind, one that can be made `again` from the store is not kept. */
  send(item: Item, again?: () => Promise<Item>): void;
  /** The memory that items take while they wait for the reader. Whoever sends without an end must look at it. */
  readonly backlogBytes: number;
  /** Resolves when the reader has caught up. */
  drained(): Promise<void>;
  readonly closed: AbortSignal;
}

/** What a reader has not taken beyond this waits in the backlog. */
const MOST_UNREAD_BYTES = 2 * 2 ** 20;
/** For less, reading it again costs more than keeping it. */
const WORTH_READING_AGAIN_BYTES = 1024;
const BYTES_AN_ENTRY = 100;

/** One reason for all, since making an error for each connection is a large part of what it costs. */
const HUNG_UP = { message: 'The reader has gone' };

type Entry = Packed | (() => Promise<Loose>);

const weightOf = (entry: Entry): number => BYTES_AN_ENTRY + (entry instanceof Packed ? entry.heldBytes : 0);

/** The items of one answer, in order and as fast as their reader takes them. */
export class SocketAnswer implements Answer {
  backlogBytes = 0;
  readonly closed: AbortSignal;
  private backlog: Entry[] = [];
  private compactor?: Compactor;
  private catchingUp?: Promise<void>;

  constructor(private readonly socket: Socket) {
    const closing = new AbortController();
    socket.on('close', () => closing.abort(HUNG_UP));
    this.closed = closing.signal;
  }

  send(item: Loose, again?: () => Promise<Loose>): void {
    if (!this.socket.writable) return;
    const body = pack(['item', item]);
    if (!this.catchingUp && this.socket.writableLength <= MOST_UNREAD_BYTES) this.write(body);
    else {
      this.compactor ??= new Compactor();
      const entry = again && body.length >= WORTH_READING_AGAIN_BYTES ? again : this.compactor.held(body);
      this.backlog.push(entry);
      this.backlogBytes += weightOf(entry);
      this.catchingUp ??= this.catchUp();
    }
  }

  async drained(): Promise<void> {
    await this.sent();
    await this.room();
  }

  /** Resolves once the socket has every item, or is closed. */
  async sent(): Promise<void> {
    while (this.catchingUp) await this.catchingUp;
  }

  private async room(): Promise<void> {
    this.closed.throwIfAborted();
    if (this.socket.writableNeedDrain) await once(this.socket, 'drain', { signal: this.closed });
  }

  private write(body: Buffer): void {
    const { socket } = this;
    if (!socket.writable) return;
    // Thousands of returns are stored together, and so go out in one write.
    if (!socket.writableCorked) process.nextTick(() => socket.uncork(), socket.cork());
    socket.write(framed(body));
  }

  private async catchUp(): Promise<void> {
    try {
      await this.room();
      while (this.backlog.length > 0) {
        const { backlog } = this;
        this.backlog = [];
        for (let entry = backlog.reverse().pop(); entry; entry = backlog.pop()) {
          this.write(entry instanceof Packed ? entry.bytes() : pack(['item', await entry()]));
          this.backlogBytes -= weightOf(entry);
          await giveWay();
          await this.room();
        }
      }
    } catch {
      // One who follows a job comes back, and is told all again.
      this.socket.destroy();
    }
    [this.backlog, this.backlogBytes, this.compactor, this.catchingUp] = [[], 0, undefined, undefined];
  }
}
