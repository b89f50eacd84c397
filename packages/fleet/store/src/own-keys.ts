import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from '@saltern/config';
import { KEY_BYTES, loadMasterKey, loadOrCreateKeyFile, masterKeyFile, readKeyFile } from '@saltern/keys';
import { describeError, messageOf, UserError } from '@saltern/values';
import { type Kysely, sql } from 'kysely';
import { Cipher } from './cipher.ts';
import { type StorePlace, storeFile } from './database.ts';
import { readFact, writeFact } from './facts.ts';

// The two secret keys in `pki_dir` that go with a store, which knows only how to recognise them.

const storeKeyFile = (pkiDir: string): string => join(pkiDir, 'saltern-store.key');

/** A store key is made only for a store that exists, and so is the proof that there was one. */
export function assertMayBeNew({ data_dir, pki_dir, store }: StorePlace): void {
  if (!existsSync(storeKeyFile(pki_dir))) return;
  const cure =
    store !== undefined && existsSync(storeFile(data_dir))
      ? `To move ${storeFile(data_dir)} there, run: saltern store copy.`
      : 'Restore it from a backup.';
  throw new UserError(`it is empty or gone, though this master had one, as ${storeKeyFile(pki_dir)} shows`, {
    hint: `${cure} To begin again without minions' keys or jobs, run: saltern store repair`,
  });
}

function wrongKey(what: string, file: string, { store }: StorePlace): UserError {
  const source = store === undefined ? 'a backup of pki_dir' : 'the pki_dir of another master of this store';
  return new UserError(`${what} ${existsSync(file) ? 'is not the one that goes with this store' : 'is missing'}`, {
    place: { file },
    hint:
      `Copy saltern-master.key and saltern-store.key from ${source}. ` +
      'If there is no copy left, run: saltern store repair --new-keys',
  });
}

/** For a store that has recorded its keys: what opens it. It changes nothing. */
export async function checkKeys(db: Kysely<unknown>, place: StorePlace, log: Logger): Promise<Cipher | undefined> {
  const [masterFile, storeKeyPath] = [masterKeyFile(place.pki_dir), storeKeyFile(place.pki_dir)];
  const publicKey = await readFact(db, 'master public key');
  // A master that is alone may be given another key. Those of a cluster must all have the same.
  const isOther = (): boolean => place.store !== undefined && !publicKey?.equals(loadMasterKey(place.pki_dir).public);
  if (publicKey && (!existsSync(masterFile) || isOther())) throw wrongKey("The master's key", masterFile, place);
  const keyId = (await readFact(db, 'store key id'))?.toString();
  if (keyId === undefined) return undefined;
  const key = readKeyFile(storeKeyPath, KEY_BYTES);
  const cipher = key && cipherFor(key, log);
  if (cipher?.keyId !== keyId) throw wrongKey("The store's key", storeKeyPath, place);
  return cipher;
}

function cipherFor(key: Buffer, log: Logger): Cipher {
  const reported = new Set<string>();
  return new Cipher(key, (error) => {
    if (!reported.has(error.message)) log.error(describeError(error));
    reported.add(error.message);
  });
}

function keyIn(file: string, create?: () => Buffer): Buffer {
  try {
    return loadOrCreateKeyFile(file, KEY_BYTES, create);
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError(`Cannot make a key: ${messageOf(cause)}`, { place: { file }, cause });
  }
}

const hasRows = async (db: Kysely<unknown>, table: string): Promise<boolean> =>
  (await sql`select 1 from ${sql.id(table)} limit 1`.execute(db)).rows.length > 0;

async function recordMasterKey(db: Kysely<unknown>, place: StorePlace, log: Logger): Promise<void> {
  const file = masterKeyFile(place.pki_dir);
  const [recorded, shared] = [await readFact(db, 'master public key'), await readFact(db, 'master key')];
  const existed = existsSync(file);
  const secret = keyIn(file, shared && (() => shared));
  if (shared && place.store !== undefined && !shared.equals(secret)) throw wrongKey("The master's key", file, place);
  const { public: publicKey } = loadMasterKey(place.pki_dir);
  if (recorded?.equals(publicKey)) return;
  const refusal = 'Minions that trust the old one will refuse this master';
  if (recorded) log.warn(`The master's key in ${file} has been replaced. ${refusal}.`);
  else if (!existed && !shared && (await hasRows(db, 'minion_data')))
    log.error(`The master's key ${file} was missing, and a new one was made. ${refusal}, until that is put back.`);
  else if (existed && !shared && !(await hasRows(db, 'keys')))
    log.warn(`The store knows no minion, though the master has a key in ${file}. If it had a store, restore that.`);
  await writeFact(db, 'master public key', publicKey);
  await writeFact(db, 'master key', undefined);
}

/** In a transaction: checks the keys, or makes and records them where the store knows none yet. */
export async function useKeys(trx: Kysely<unknown>, place: StorePlace, log: Logger): Promise<Cipher> {
  const known = await checkKeys(trx, place, log);
  await recordMasterKey(trx, place, log);
  if (known) return known;
  const cipher = cipherFor(keyIn(storeKeyFile(place.pki_dir)), log);
  await writeFact(trx, 'store key id', cipher.keyId);
  await writeFact(trx, 'clear text', 'in rows');
  return cipher;
}
