import type { BusEvent } from '@saltern/client';
import { type LooseRecord, mapping } from '@saltern/data';

/** What happens on the master, under Salt's tags, for whoever listens at that moment. */
export class EventBus {
  private readonly listeners = new Set<(event: BusEvent) => void>();

  /** The data is made only if somebody listens. */
  emit(tag: string, data: () => LooseRecord): void {
    if (this.listeners.size === 0) return;
    const event = { tag, data: mapping({ ...data(), _stamp: new Date().toISOString().replace('Z', '000') }) };
    for (const listener of this.listeners) listener(event);
  }

  /** Only what arose on this master. */
  listenToOwn(listener: (event: BusEvent) => void): () => void {
    return this.listen(listener);
  }

  /** Returns how to stop listening. */
  listen(listener: (event: BusEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}
