import { existsSync, statfsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { JobRecords } from '@saltern/store';

type Expiring = Pick<JobRecords, 'removeSome'>;

const SPARE_BYTES = 8 * 2 ** 20;

const spareFileIn = (dataDir: string): string => join(dataDir, 'store.reserve');

/** A master needs a little room to start, too. */
export async function freeSpareSpaceIfFull(dataDir: string): Promise<void> {
  const file = spareFileIn(dataDir);
  if (!existsSync(file)) return;
  const { bavail, bsize } = statfsSync(file);
  if (bavail * bsize < SPARE_BYTES) await rm(file, { force: true });
}

/** SQLite needs room to delete. A file holds some from the first sweep on, and goes when a sweep fails. */
export function withSpareSpace(records: Expiring, dataDir: string): Expiring {
  const file = spareFileIn(dataDir);
  const release = (): Promise<void> => rm(file, { force: true });
  return {
    async removeSome(endedBeforeMs) {
      const wereAny = await records.removeSome(endedBeforeMs).catch(async () => {
        await release();
        return records.removeSome(endedBeforeMs);
      });
      if (!wereAny && !existsSync(file))
        await writeFile(file, Buffer.alloc(SPARE_BYTES), { mode: 0o600 }).catch(release);
      return wereAny;
    },
  };
}
