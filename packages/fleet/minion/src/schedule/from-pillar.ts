import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder, packStored, readIfPresent, writeAtomically } from '@saltern/disk';
import { isMapping, type Mapping } from '@saltern/values';

export const SECTIONS = ['schedule', 'beacons'] as const;

/**
 * The daemon holds no pillar. So whichever of a minion's processes gets a fresh one leaves its `schedule` and `beacons`
 * where the daemon looks for them. A pillar that failed to compile changes nothing.
 */
export function notePillar({ sock_dir }: { readonly sock_dir: string }, pillar: Mapping): void {
  if (pillar.has('_errors')) return;
  for (const section of SECTIONS) {
    const [file, part] = [join(sock_dir, `${section}.pillar`), pillar.get(section)];
    try {
      if (!isMapping(part)) rmSync(file, { force: true });
      else {
        const note = packStored(new Map([[section, part]]));
        makePrivateFolder(sock_dir);
        if (!readIfPresent(file)?.equals(note)) writeAtomically(file, note, { durable: false });
      }
    } catch {
      // A full disk must not fail the job that wanted its pillar; the next one tries again.
    }
  }
}
