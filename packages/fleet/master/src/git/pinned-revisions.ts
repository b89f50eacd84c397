import { setTimeout as sleep } from 'node:timers/promises';
import type { Revision } from '@saltern/tree';
import { keepRecent } from '../trees/recent.ts';

export interface Named {
  readonly id: string;
  readonly text: string;
  readonly revision: Revision;
}

interface RevisionSource {
  read(id: string): Promise<Named>;
  /** Whether the mirrors have all its commits, after fetching those that they lacked. */
  obtain(revision: Revision): Promise<boolean>;
}

interface Loaded {
  readonly named: Promise<Named>;
  obtaining?: Promise<unknown>;
  nextTryAtMs: number;
}

const MOST_LOADED = 100;
const RETRY_AFTER_MS = 5000;
const WAIT_FOR_A_RETRY_MS = 2000;

/** The revisions of jobs, each read from the store once. */
export class PinnedRevisions {
  private readonly loaded = new Map<string, Loaded>();

  constructor(private readonly source: RevisionSource) {}

  /** From then on, it is served without the store. */
  read(id: string): Promise<Named> {
    return this.load(id).named;
  }

  /**
   * A commit that is still missing fails only the requests that need it. It may be of a branch that the job never
   * reads, so a remote that hangs holds the job up once, and not at every new try.
   */
  async withCommits(id: string): Promise<Named> {
    const loaded = this.load(id);
    const named = await loaded.named;
    if (performance.now() >= loaded.nextTryAtMs) {
      loaded.nextTryAtMs = Infinity;
      const trying = this.obtain(loaded, named.revision);
      loaded.obtaining = loaded.obtaining
        ? Promise.race([trying, sleep(WAIT_FOR_A_RETRY_MS, null, { ref: false })])
        : trying;
    }
    await loaded.obtaining;
    return named;
  }

  keepOnly(ids: ReadonlySet<string>): void {
    for (const id of this.loaded.keys()) if (!ids.has(id)) this.loaded.delete(id);
  }

  private load(id: string): Loaded {
    let loaded = this.loaded.get(id);
    if (!loaded) {
      loaded = { named: this.source.read(id), nextTryAtMs: 0 };
      loaded.named.catch(() => this.loaded.delete(id));
    }
    return keepRecent(this.loaded, MOST_LOADED, id, loaded);
  }

  private async obtain(loaded: Loaded, revision: Revision): Promise<void> {
    if (!(await this.source.obtain(revision))) loaded.nextTryAtMs = performance.now() + RETRY_AFTER_MS;
  }
}
