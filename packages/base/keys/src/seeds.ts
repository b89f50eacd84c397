import { accessSync, constants, lstatSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { decodeText, UserError } from '@saltern/values';
import { isPublicKey } from './identity.ts';

const WRITABLE_BY_OTHERS = 0o022;
/** Salt's own RSA keys, which may lie in the same folder, are longer. */
const MOST_BYTES = 256;

/** Where an operator puts the public keys of minions that are yet to come, each under its id. */
export const seedsFolder = (pkiDir: string): string => join(pkiDir, 'minions');

/** The key that waits there for this id. Throws for one that must not be taken. */
export function seededKeyOf(pkiDir: string, minion: string): { publicKey: string; file: string } | undefined {
  const folder = seedsFolder(pkiDir);
  const file = join(folder, minion);
  const status = lstatSync(file, { throwIfNoEntry: false });
  if (!status?.isFile() || status.size > MOST_BYTES) return undefined;
  const publicKey = decodeText(readFileSync(file), file).trim();
  const refusal = (cause: string): UserError => new UserError(cause, { place: { file } });
  if (!isPublicKey(publicKey)) throw refusal('This is not the NAME.pub that salt-key --gen-keys writes');
  if ((status.mode | statSync(folder).mode) & WRITABLE_BY_OTHERS)
    throw refusal('Others than its owner may write to this key or its folder');
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    // It would let the minion in again after its key was deleted.
    throw refusal("The master's user may not remove this key once it is taken");
  }
  return { publicKey, file };
}
