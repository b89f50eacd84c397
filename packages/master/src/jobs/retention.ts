import type { JobRecords } from '@saltern/store';

const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 600_000;

/** Removes jobs some time after they have ended, a few at a time so that returns need not wait. Returns how to stop. */
export function expireJobs(records: Pick<JobRecords, 'removeSome'>, keepSeconds: number): () => void {
  if (keepSeconds === 0) return () => {};
  const keepMs = keepSeconds * 1000;
  let isStopped = false;
  async function sweep(): Promise<void> {
    while (!isStopped && (await records.removeSome(Date.now() - keepMs).catch(() => false)));
    if (!isStopped) timer = setTimeout(sweep, Math.min(Math.max(keepMs / 4, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
  }
  // Soon, since the master may have been restarted to make room.
  let timer = setTimeout(sweep, SHORTEST_PAUSE_MS);
  return () => {
    isStopped = true;
    clearTimeout(timer);
  };
}
