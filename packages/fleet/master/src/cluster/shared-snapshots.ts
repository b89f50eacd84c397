import type { Store } from '@saltern/store';
import type { Cluster, SnapshotSharing } from './cluster.ts';

const CHANNEL = 'saltern_snapshots';
const SHARE_AGAIN_AFTER_MS = 3_600_000;

/** Only a snapshot's manifest goes into the store. Each master copies the files from its own roots. */
export function shareSnapshots(
  { revisions }: Store,
  { notify, listen }: Pick<Cluster, 'notify' | 'listen'>,
): SnapshotSharing {
  let shared: { readonly id: string; readonly atMs: number } | undefined;
  return {
    share({ id, takenMs }, manifest) {
      if (shared?.id === id && takenMs - shared.atMs <= SHARE_AGAIN_AFTER_MS) return;
      shared = { id, atMs: takenMs };
      // Without the notice, the others make their copies when a minion first asks.
      void revisions
        .save({ id, refs: manifest()?.toString('base64') ?? '', pinned_ms: takenMs })
        .then(() => notify(CHANNEL, id));
    },
    onShared: (onNotice) => listen(CHANNEL, { onNotice, onResumed() {} }),
    async agreeOnDigest(key, { digest, hasStamp, isOlder }, read) {
      // Another master's file has another stamp. The first master to store its digest decides.
      if (digest && (hasStamp || isOlder)) await revisions.save({ id: key, refs: digest, pinned_ms: Date.now() });
      return read();
    },
  };
}
