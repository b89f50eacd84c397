import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_BEACON_EVENTS, type RequestOf } from '@saltern/bus';

export type BeaconEvent = RequestOf<'beacon'>['events'][number];

const MAX_WAITING = 1000;
const MOST_A_SECOND = 100;

/** Sends the events of all of a minion's beacons in order, at a rate that a master can take from a whole fleet. */
export class BeaconSender {
  private waiting: BeaconEvent[] = [];
  private isSending = false;

  constructor(private readonly deliver: (events: BeaconEvent[]) => Promise<unknown>) {}

  /** Gives the number of older events that had to make room. */
  send(events: readonly BeaconEvent[]): number {
    const dropped = Math.max(0, this.waiting.length + events.length - MAX_WAITING);
    this.waiting = this.waiting.concat(events).slice(dropped);
    if (!this.isSending) void this.sendAll();
    return dropped;
  }

  stop(): void {
    this.waiting.length = 0;
  }

  private async sendAll(): Promise<void> {
    this.isSending = true;
    while (this.waiting.length > 0) {
      const events = this.waiting.splice(0, MAX_BEACON_EVENTS);
      await this.deliver(events);
      await sleep((events.length / MOST_A_SECOND) * 1000, undefined, { ref: false });
    }
    this.isSending = false;
  }
}
