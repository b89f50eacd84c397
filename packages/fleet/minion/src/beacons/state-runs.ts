import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { lockHolder, makePrivateFolder } from '@saltern/disk';
import { FILE_EVENTS } from '@saltern/schedule';
import type { Inotify } from './inotify.ts';

/** Knows whether a state run, of the daemon or of `salt-call`, has the minion's lock. */
export class StateRuns {
  private readonly folder: string;

  constructor(sockDir: string) {
    this.folder = join(sockDir, 'state-run');
  }

  isUnderWay(): boolean {
    return lockHolder(this.folder) !== undefined;
  }

  /**
   * The same for the event that is being handled. A queue's events come in one order, so this holds for the time of
   * the change, even where the run has ended since.
   */
  followIn(inotify: Inotify): () => boolean {
    const claims = new Set<string>();
    inotify.watch({
      path: makePrivateFolder(this.folder),
      mask: FILE_EVENTS.create | FILE_EVENTS.delete,
      onReady: () => {
        for (const claim of existsSync(this.folder) ? readdirSync(this.folder) : []) claims.add(claim);
      },
      onEvent: (mask, claim) => (mask & FILE_EVENTS.create ? claims.add(claim) : claims.delete(claim)),
    });
    return () => claims.size > 0;
  }
}
