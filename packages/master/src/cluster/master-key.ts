import { randomBytes } from 'node:crypto';
import { UserError } from '@saltern/data';
import { KEY_BYTES, loadOrCreateKeyFile, masterKeyFile, readKeyFile } from '@saltern/keys';
import type { ClusterRecords } from '@saltern/store';

/** Minions pin one key for all masters. The first master gives the store its own, and one without any takes that. */
export async function shareMasterKey(records: ClusterRecords, pkiDir: string): Promise<void> {
  const file = masterKeyFile(pkiDir);
  const shared = Buffer.from(
    await records.agreeOn('master key', readKeyFile(file, KEY_BYTES) ?? randomBytes(KEY_BYTES)),
  );
  if (loadOrCreateKeyFile(file, KEY_BYTES, () => shared).equals(shared)) return;
  throw new UserError("This master's key is not the one that the masters of its store share", {
    place: { file },
    hint: "Move the file away, and the master takes the cluster's key. Minions that trusted the old one will refuse it.",
  });
}
