import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { JobRecords } from '@saltern/store';

type Expiring = Pick<JobRecords, 'removeSome'>;

const RESERVE_BYTES = 8 * 2 ** 20;

/** SQLite needs room to delete. A file holds some from the first sweep on, and goes when a sweep fails. */
export function withReserve(records: Expiring, dataDir: string): Expiring {
  const file = join(dataDir, 'store.reserve');
  const release = (): Promise<void> => rm(file, { force: true });
  return {
    async removeSome(endedBeforeMs) {
      const wereAny = await records.removeSome(endedBeforeMs).catch(async () => {
        await release();
        return records.removeSome(endedBeforeMs);
      });
      if (!wereAny && !existsSync(file))
        await writeFile(file, Buffer.alloc(RESERVE_BYTES), { mode: 0o600 }).catch(release);
      return wereAny;
    },
  };
}
