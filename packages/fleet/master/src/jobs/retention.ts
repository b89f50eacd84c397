import { setImmediate as letOthersRun } from 'node:timers/promises';
import { keepSecondsOf } from '@saltern/config';
import type { JobRow } from '@saltern/store';
import { HIGHSTATE, scopeOf } from '../overview/state-runs.ts';
import type { Parts } from '../parts.ts';
import { jobOfRow } from './records.ts';
import { withSpareSpace } from './spare-space.ts';

const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 600_000;

const isHighstate = (row: JobRow): boolean => row.parent === null && scopeOf(jobOfRow(row).request) === HIGHSTATE;

/** Removes jobs some time after they have ended, a few at a time so that returns need not wait, and gives their space back. Returns how to stop. */
export function expireJobs({ store: { jobs, runs, shrink }, settings }: Parts<'settings' | 'store'>): () => void {
  const keepMs = keepSecondsOf(settings) * 1000;
  if (keepMs === 0) return () => {};
  const both = { removeSome: async (ms: number) => (await jobs.removeSome(ms, isHighstate)) || runs.removeSome(ms) };
  const records = settings.store === undefined ? withSpareSpace(both, settings.data_dir) : both;
  let isStopped = false;
  async function sweep(): Promise<void> {
    while (!isStopped && (await records.removeSome(Date.now() - keepMs).catch(() => false)));
    while (!isStopped && (await shrink().catch(() => false))) await letOthersRun();
    if (!isStopped) timer = setTimeout(sweep, Math.min(Math.max(keepMs / 4, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
  }
  // Soon, since the master may have been restarted to make room.
  let timer = setTimeout(sweep, SHORTEST_PAUSE_MS);
  return () => {
    isStopped = true;
    clearTimeout(timer);
  };
}
