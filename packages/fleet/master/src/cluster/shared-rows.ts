import type { ClusterParts } from './joined.ts';
import type { Mailbox } from './mailbox.ts';

/** Keeps this master's copy of the keys and minion data as the store has them. Messages name only the minion. */
export class SharedRows {
  private readonly stale = { keys: new Set<string>(), data: new Set<string>() };
  private isAllStale = false;

  start(parts: ClusterParts, mailbox: Mailbox): void {
    mailbox.on('keys', ({ minion }) => this.readAgain(minion));
    mailbox.on('data', ({ minion }) => this.stale.data.add(minion));
    mailbox.on('mine', () => parts.mine.noteChange());
    mailbox.onMissed = () => this.readAllAgain();
    mailbox.afterReading = () => this.refresh(parts);
  }

  readAgain(minion: string): void {
    this.stale.keys.add(minion);
  }

  /** For a master that has missed messages. */
  readAllAgain(): void {
    this.isAllStale = true;
  }

  private async refresh({ store, keys, gate, data, mine }: ClusterParts): Promise<void> {
    if (this.isAllStale) {
      for (const { minion } of [...(await store.minions.keys()), ...keys.entries()]) this.readAgain(minion);
      mine.noteChange();
      this.isAllStale = false;
    }
    // Data goes with a key, or outlasts it.
    for (const minion of this.stale.keys) this.stale.data.add(minion);
    await drain(this.stale.keys, (minions) => gate.refresh(minions));
    await drain(this.stale.data, (minions) => data.refresh(minions));
  }
}

/** What was being changed here meanwhile gets a second look at once, and then stays for the next read. */
async function drain(stale: Set<string>, refresh: (minions: string[]) => Promise<string[]>): Promise<void> {
  for (let looks = 0; looks < 2 && stale.size > 0; looks++) {
    let left = [...stale];
    stale.clear();
    try {
      left = await refresh(left);
    } finally {
      for (const minion of left) stale.add(minion);
    }
  }
}
