import { append } from '@saltern/values';

/**
 * What each receiver was given, in order. Items for the very same list of receivers share a batch, until something else
 * reaches one of them, so that many givers and many receivers cost their sum and not their product.
 */
export class Batches<Receiver, Item> {
  readonly byReceiver = new Map<Receiver, Item[][]>();
  readonly #open = new Map<readonly Receiver[], Item[]>();
  readonly #latest = new Map<Receiver, readonly Receiver[]>();

  give(receivers: readonly Receiver[], item: Item): void {
    if (this.#open.get(receivers)?.push(item)) return;
    const batch = [item];
    for (const receiver of receivers) {
      this.#open.delete(this.#latest.get(receiver) ?? receivers);
      this.#latest.set(receiver, receivers);
      append(this.byReceiver, receiver, batch);
    }
    this.#open.set(receivers, batch);
  }
}
