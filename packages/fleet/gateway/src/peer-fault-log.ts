import type { Logger } from '@saltern/config';
import { describeError, UserError } from '@saltern/values';
import { ZodError } from 'zod';

const PERIOD_MS = 60_000;
const LINES_A_SOURCE = 20;
const LINES_IN_ALL = 200;
const LONGEST_LINE = 400;

function causeOf(error: unknown): string {
  if (!(error instanceof ZodError)) return describeError(error);
  return `it does not fit the protocol at '${error.issues[0]?.path.map(String).join('.')}'`;
}

/** The log of what peers do wrong, which no peer can flood or forge lines in. */
export class PeerFaultLog {
  private readonly counts = new Map<string, number>();
  private written = 0;
  private withheld = 0;
  private period?: NodeJS.Timeout;

  constructor(private readonly log: Logger) {}

  /** `source` is an address or a minion's id. */
  dropped(source: string, error: unknown): void {
    this.say(source, `Dropped a Salt message from ${source}`, error);
  }

  say(source: string, message: string, error?: unknown): void {
    this.period ??= setTimeout(() => this.endPeriod(), PERIOD_MS).unref();
    const count = this.counts.get(source) ?? 0;
    if (count >= LINES_A_SOURCE || this.written >= LINES_IN_ALL) {
      this.withheld++;
      return;
    }
    this.counts.set(source, count + 1);
    this.written++;
    const line = error === undefined ? message : `${message}: ${causeOf(error)}`;
    if (error === undefined || error instanceof UserError || error instanceof ZodError)
      this.log.warn(line.slice(0, LONGEST_LINE).replace(/\p{Cc}/gu, ' '));
    else this.log.error(line);
  }

  endPeriod(): void {
    if (this.withheld > 0) this.log.warn(`The Salt gateway left out ${this.withheld} more such lines`);
    clearTimeout(this.period);
    this.counts.clear();
    [this.written, this.withheld, this.period] = [0, 0, undefined];
  }
}
