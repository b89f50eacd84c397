import { type FSWatcher, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { lockHolder, makePrivateFolder } from '@saltern/disk';

/** Knows whether a state run, of the daemon or of `salt-call`, has the minion's lock. */
export class StateRuns {
  private readonly folder: string;
  private readonly watcher: FSWatcher;
  private claims: Set<string>;
  private hasNews = false;

  constructor(sockDir: string) {
    this.folder = makePrivateFolder(join(sockDir, 'state-run'));
    this.watcher = watch(this.folder, { persistent: false }, (event, claim) => {
      this.hasNews = true;
      if (event === 'rename' && claim !== null && !this.claims.delete(claim)) this.claims.add(claim);
    }).on('error', () => {});
    this.claims = new Set(readdirSync(this.folder));
  }

  /**
   * For the notice of a file that is being handled. All of a process's notices come in one order, so this holds for
   * the time of the change, even where the run has ended since.
   */
  wasUnderWay(): boolean {
    return this.claims.size > 0;
  }

  isUnderWay(): boolean {
    const isHeld = lockHolder(this.folder) !== undefined;
    // A notice that the kernel dropped must not silence a beacon for good.
    if (!isHeld && !this.hasNews) this.claims = new Set();
    this.hasNews = false;
    return isHeld;
  }

  close(): void {
    this.watcher.close();
  }
}
