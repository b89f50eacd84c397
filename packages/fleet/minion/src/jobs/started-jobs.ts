import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder, readIfPresent, writeAtomically } from '@saltern/disk';

const KEPT = 10_000;

/** The ids of the latest jobs that this minion started, which a master that was put back in time would offer again. */
export class StartedJobs {
  private readonly file: string;
  private jids: Set<string>;

  constructor(private readonly dataDir: string) {
    this.file = join(dataDir, 'started-jobs.v1');
    try {
      this.jids = new Set(
        readIfPresent(this.file)
          ?.toString()
          .match(/^\d{20}$/gm),
      );
    } catch {
      this.jids = new Set();
    }
  }

  /** False for a job that it has started before. */
  add(jid: string): boolean {
    if (this.jids.has(jid)) return false;
    this.jids.add(jid);
    try {
      makePrivateFolder(this.dataDir);
      // The line feed comes first, so that a line which a full disk cut short spoils no other.
      if (this.jids.size < 2 * KEPT) appendFileSync(this.file, `\n${jid}`, { mode: 0o600 });
      else {
        this.jids = new Set([...this.jids].slice(-KEPT));
        writeAtomically(this.file, [...this.jids].join('\n'));
      }
    } catch {
      // It may be the job that mends the disk.
    }
    return true;
  }
}
