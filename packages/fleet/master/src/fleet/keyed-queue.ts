/** Runs the work for one minion one piece after another, and that for different minions side by side. */
export class KeyedQueue {
  private readonly last = new Map<string, Promise<unknown>>();

  isTaken(minion: string): boolean {
    return this.last.has(minion);
  }

  take<T>(minion: string, work: () => Promise<T>): Promise<T> {
    const result = (this.last.get(minion) ?? Promise.resolve()).then(work);
    const forget = (): void => {
      if (this.last.get(minion) === settled) this.last.delete(minion);
    };
    const settled = result.then(forget, forget);
    this.last.set(minion, settled);
    return result;
  }
}
