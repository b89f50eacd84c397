import { statfsSync, statSync } from 'node:fs';

/** The largest return, and the pages around it. */
const LOG_ROOM_BYTES = 40 * 2 ** 20;
/** More than any transaction takes. */
const PLENTY_BYTES = 4 * 2 ** 30;

/**
 * How large a SQLite file may become in the next transaction; nothing while there is plenty of room. SQLite writes a
 * page to its log first and to the file later, so it can commit what the disk will never hold. From then on the log
 * cannot start over, and not even a delete is possible.
 */
export function mostBytesOf(file: string): number | undefined {
  const { blocks, bsize, bfree, bavail } = statfsSync(file);
  const free = (process.getuid?.() === 0 ? bfree : bavail) * bsize;
  // Some network file systems give no figures.
  if (blocks === 0 || free >= PLENTY_BYTES) return undefined;
  const { size } = statSync(file);
  const logBytes = statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0;
  // The pages that expiry frees in the file can be filled again, or given back, only through the log.
  const spare = free + logBytes - Math.min(size, LOG_ROOM_BYTES);
  return size + Math.max(0, Math.min(free / 2, spare));
}
