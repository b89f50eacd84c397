import type { SourceSettings } from '../file-server.ts';
import { SnapshotArchive } from './archive.ts';
import { SnapshotLostError } from './lost.ts';
import type { Manifest } from './manifest.ts';
import { SnapshotDisk } from './snapshot-disk.ts';

/** A snapshot is read by every render of its job. */
let last: { readonly id: string; readonly archive: SnapshotArchive; readonly manifest?: Manifest } | undefined;

/** For a render worker: does its work over a snapshot that the master has loaded, and fails if that missed any file. */
export async function withSnapshot<Settings extends SourceSettings & { readonly pki_dir: string }, T>(
  id: string,
  settings: Settings,
  work: (settings: Settings) => Promise<T>,
): Promise<T> {
  if (last?.id !== id || !last.manifest) {
    const archive = new SnapshotArchive(settings);
    last = { id, archive, manifest: archive.manifest(id) };
  }
  if (!last.manifest) throw new SnapshotLostError('The snapshot of the roots is gone');
  const disk = new SnapshotDisk(last.manifest, last.archive);
  return work(disk.over(settings)).finally(() => {
    if (disk.lost) throw disk.lost;
  });
}
