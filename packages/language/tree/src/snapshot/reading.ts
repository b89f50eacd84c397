import type { SourceSettings } from '../backends.ts';
import { SnapshotArchive } from './archive.ts';
import { SnapshotLostError } from './lost.ts';
import type { Manifest } from './manifest.ts';
import { SnapshotDisk } from './snapshot-disk.ts';

/** A snapshot is read by every render of its job, and a few jobs may take turns. */
const opened = new Map<string, { readonly archive: SnapshotArchive; readonly manifest: Manifest }>();
const MOST_OPENED = 4;

function open(id: string, archive: SnapshotArchive): { archive: SnapshotArchive; manifest: Manifest } {
  const manifest = archive.manifest(id);
  if (!manifest) throw new SnapshotLostError('The snapshot of the roots is gone');
  if (opened.size >= MOST_OPENED) opened.clear();
  opened.set(id, { archive, manifest });
  return { archive, manifest };
}

/** For a render worker: does its work over a snapshot that the master has loaded, and fails if that missed any file. */
export async function withSnapshot<Settings extends SourceSettings & { readonly pki_dir: string }, T>(
  id: string,
  settings: Settings,
  work: (settings: Settings) => Promise<T>,
): Promise<T> {
  const { manifest, archive } = opened.get(id) ?? open(id, new SnapshotArchive(settings));
  const disk = new SnapshotDisk(manifest, archive);
  return work(disk.over(settings)).finally(() => {
    if (disk.lost) throw disk.lost;
  });
}
