import type { BusEvent } from '@saltern/client';
import { type LooseRecord, mapping } from '@saltern/values';
import type { Listed } from './event-tags.ts';

type Listener = (event: BusEvent) => void;

/** What happens on the masters, under Salt's tags, for whoever listens at that moment. */
export class EventBus {
  /** Other masters send their events only while somebody here listens to them. */
  onAudience?: (hasAudience: boolean) => void;
  private readonly ofOwn = new Set<Listener>();
  private readonly ofAll = new Set<Listener>();

  /** The data is made only if somebody listens. Listeners are called before this returns. */
  emit<Tag extends string>(tag: Listed<Tag>, data: () => LooseRecord): void {
    if (this.ofOwn.size + this.ofAll.size === 0) return;
    const event = { tag, data: mapping({ ...data(), _stamp: new Date().toISOString().replace('Z', '000') }) };
    // First to all, so that they hear a cause before what a reactor makes of it.
    this.deliver(event);
    for (const listener of this.ofOwn) listener(event);
  }

  /** Also for an event that arose on another master. */
  deliver(event: BusEvent): void {
    for (const listener of this.ofAll) listener(event);
  }

  hasAudience(): boolean {
    return this.ofAll.size > 0;
  }

  /** Only what arose on this master. */
  listenToOwn(listener: Listener): () => void {
    this.ofOwn.add(listener);
    return () => this.ofOwn.delete(listener);
  }

  /** Returns how to stop listening. */
  listen(listener: Listener): () => void {
    if (this.ofAll.add(listener).size === 1) this.onAudience?.(true);
    return () => {
      if (this.ofAll.delete(listener) && this.ofAll.size === 0) this.onAudience?.(false);
    };
  }
}
