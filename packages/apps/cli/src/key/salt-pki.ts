import type { KeyObject } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isValidMinionId } from '@saltern/config';
import { parseSaltKey, readSaltPrivateKey } from '@saltern/keys';
import { compareText, repr, UserError } from '@saltern/values';

export interface SaltKey {
  readonly minion: string;
  readonly status: 'accepted' | 'rejected';
  readonly publicKey: string;
}

interface SaltPki {
  readonly masterKey: KeyObject;
  readonly keys: readonly SaltKey[];
  /** Why some files were passed over. */
  readonly faults: readonly string[];
}

/** Of an id in both, Salt goes by the rejection, which is therefore read last. */
const FOLDERS = [
  ['minions', 'accepted'],
  ['minions_rejected', 'rejected'],
] as const;
const LARGEST_KEY_BYTES = 4096;

function keyIn(file: string): string | undefined {
  const status = statSync(file, { throwIfNoEntry: false });
  return status?.isFile() && status.size <= LARGEST_KEY_BYTES ? parseSaltKey(readFileSync(file, 'utf8')) : undefined;
}

/** Reads a Salt master's `pki_dir`. Keys that wait there are left out: their minions will show them again. */
export function readSaltPki(pkiDir: string): SaltPki {
  const masterKey = readSaltPrivateKey(join(pkiDir, 'master.pem'));
  if (!masterKey)
    throw new UserError(`There is no master.pem in ${pkiDir}`, { hint: "--from names the Salt master's pki_dir." });
  const keys = new Map<string, SaltKey>();
  const faults: string[] = [];
  for (const [name, status] of FOLDERS) {
    const folder = join(pkiDir, name);
    const names = existsSync(folder) ? readdirSync(folder).sort(compareText) : [];
    for (const minion of names.filter((each) => !each.startsWith('.'))) {
      const file = join(folder, minion);
      const publicKey = keyIn(file);
      keys.delete(minion);
      if (!isValidMinionId(minion)) faults.push(`${folder}: ${repr(minion)} cannot be a minion's id`);
      else if (!publicKey) faults.push(`${file}: this is not an RSA public key of 2048 to 8192 bits`);
      else keys.set(minion, { minion, status, publicKey });
    }
  }
  return { masterKey, keys: [...keys.values()], faults };
}
