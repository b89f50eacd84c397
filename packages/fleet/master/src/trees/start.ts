import { existsSync } from 'node:fs';
import { snapshotsFolder, warnOfBackends } from '@saltern/tree';
import { DAY_MS, describeError, UserError } from '@saltern/values';
import type { Parts, Service } from '../parts.ts';

const [SHORTEST_KEPT_MS, LONGEST_KEPT_MS] = [5000, 7 * DAY_MS];
const LONGEST_PAUSE_MS = 600_000;

/** What a job began with is kept for a retry as long as the job is, up to a week. Returns how to stop. */
function expirePins({
  settings,
  store,
  trees,
  log,
}: Parts<'log' | 'settings' | 'store' | 'trees'>): () => Promise<void> {
  const keptMs = Math.min(Math.max((settings.keep_jobs_seconds || Infinity) * 1000, SHORTEST_KEPT_MS), LONGEST_KEPT_MS);
  const pauseMs = Math.min(keptMs / 4, LONGEST_PAUSE_MS);
  async function sweep(): Promise<void> {
    const hasSnapshots = existsSync(snapshotsFolder(settings));
    if (!hasSnapshots && !(await trees.git())) return;
    const pins = await trees.pins.inUse();
    const snapshots = pins.flatMap(({ snapshot }) => snapshot?.id ?? []);
    if (hasSnapshots) await (await trees.snapshots()).removeUnused(snapshots, keptMs + pauseMs);
    const ids = new Set([...snapshots, ...pins.flatMap(({ revision }) => revision ?? [])]);
    await store.revisions.remove(Date.now() - keptMs - DAY_MS, [...ids]);
  }
  let sweeping: Promise<void> | undefined;
  const timer = setInterval(() => {
    sweeping ??= sweep()
      .catch((error) =>
        log[error instanceof UserError ? 'debug' : 'warn'](`Old snapshots stay: ${describeError(error)}`),
      )
      .finally(() => {
        sweeping = undefined;
      });
  }, pauseMs);
  return async () => {
    clearInterval(timer);
    await sweeping;
  };
}

export const startTrees: Service<Parts<'cluster' | 'log' | 'settings' | 'store' | 'trees'>> = async (parts) => {
  const { settings, log, trees, cluster } = parts;
  warnOfBackends(settings, log);
  // The sooner this master copies another's snapshot from its own roots, the likelier they are still the same.
  const onNotice = (id: string): void =>
    void trees
      .snapshots()
      .then((snapshots) => snapshots.load(id))
      .catch(() => {});
  await cluster.snapshots.onShared(onNotice);
  const git = await trees.git();
  await git?.start();
  const stopExpiring = expirePins(parts);
  return () => {
    trees.stop();
    return Promise.all([stopExpiring(), git?.stop()]);
  };
};
