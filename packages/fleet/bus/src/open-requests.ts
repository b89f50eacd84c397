import { timerMs, UserError, type Value } from '@saltern/values';
import type { RequestName } from './messages.ts';

const MAX_SENT = 64;
/** Time is counted in ticks, so that a stall of this process is not held against the master. */
const TICKS_A_TIMEOUT = 4;
/** A master that is alive may have a whole fleet's renders waiting, and asking again would only add to them. */
const TIMEOUTS_FOR_AN_ANSWER = 10;
/**
 * The first three are answered once they are stored, however long the store is away: giving one up would only mean
 * sending it again. The others bring their own time limit.
 */
const UNLIMITED: readonly RequestName[] = ['claim', 'return', 'ownReturn', 'publish', 'runner'];

interface Open {
  readonly name: RequestName;
  ticks: number;
  resolve(body: Value): void;
  reject(error: Error): void;
}

export interface RequestLink {
  /** 0 for no limit. */
  readonly timeoutMs: number;
  send(frame: Buffer): void;
  /** Asks for a sign of life. */
  ping(): void;
  /** Nothing has come for `timeoutMs`. ZeroMQ's threads keep up the heartbeat of a master that hangs. */
  onSilence(): void;
}

/** A session's unanswered requests: how many the master has at once, and how long each may take. */
export class OpenRequests {
  private readonly open = new Map<number, Open>();
  private readonly unsent = new Map<number, Buffer>();
  private clock?: NodeJS.Timeout;
  private silentTicks = 0;
  private isFlowing = false;

  constructor(private readonly link: RequestLink) {}

  add(number: number, name: RequestName, frame: Buffer): Promise<Value> {
    const { timeoutMs } = this.link;
    if (this.open.size === 0) this.hear();
    if (timeoutMs > 0) this.clock ??= setInterval(() => this.tick(), timerMs(timeoutMs / TICKS_A_TIMEOUT)).unref();
    const reply = new Promise<Value>((resolve, reject) => this.open.set(number, { name, ticks: 0, resolve, reject }));
    if (this.open.size > MAX_SENT) this.unsent.set(number, frame);
    else this.link.send(frame);
    return reply;
  }

  /** Nothing for a request that was given up. */
  take(number: number): Pick<Open, 'resolve' | 'reject'> | undefined {
    const request = this.open.get(number);
    if (!this.open.delete(number) || this.unsent.delete(number)) return request;
    const [next] = this.unsent;
    if (next && this.unsent.delete(next[0])) this.link.send(next[1]);
    return request;
  }

  /** Something has come from the master. While a large message flows, no request grows older. */
  hear({ isPiece = false } = {}): void {
    this.silentTicks = 0;
    this.isFlowing ||= isPiece;
  }

  rejectAll(reason: Error): void {
    clearInterval(this.clock);
    for (const { reject } of this.open.values()) reject(reason);
    this.open.clear();
    this.unsent.clear();
  }

  private tick(): void {
    if (!this.isFlowing) this.age();
    this.isFlowing = false;
    if (this.open.size === 0) {
      clearInterval(this.clock);
      this.clock = undefined;
    } else if (++this.silentTicks === TICKS_A_TIMEOUT / 2) this.link.ping();
    else if (this.silentTicks > TICKS_A_TIMEOUT) this.link.onSilence();
  }

  private age(): void {
    for (const [number, request] of this.open) {
      if (UNLIMITED.includes(request.name) || ++request.ticks <= TICKS_A_TIMEOUT * TIMEOUTS_FOR_AN_ANSWER) continue;
      const seconds = (this.link.timeoutMs * TIMEOUTS_FOR_AN_ANSWER) / 1000;
      const hint = `That is ${TIMEOUTS_FOR_AN_ANSWER} times 'request_channel_timeout'.`;
      const message = `The master did not answer the request '${request.name}' in ${seconds} seconds`;
      this.take(number)?.reject(new UserError(message, { hint }));
    }
  }
}
