import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { KeyEntry } from '@saltern/client';
import { isValidMinionId, type Logger, type MasterConfig } from '@saltern/config';
import { makePrivateFolder, readIfPresent, removeIfPresent, writeAtomically } from '@saltern/disk';
import { fingerprintOf, newIdentityFile, seededKeyOf, seedsFolder } from '@saltern/keys';
import { describeError, messageOf, repr, UserError } from '@saltern/values';
import { askMaster } from '../ask-master.ts';
import { becomeMastersUser } from '../become-user.ts';

/** Writes NAME.pem and NAME.pub, and gives the fingerprint. */
export function generateKeys(name: string, folder: string): string {
  if (!isValidMinionId(name)) throw new UserError(`${repr(name)} cannot be a minion's id`);
  const { publicKey, text } = newIdentityFile();
  const files = [
    { file: join(folder, `${name}.pem`), content: text, mode: 0o400 },
    { file: join(folder, `${name}.pub`), content: `${publicKey}\n`, mode: 0o644 },
  ];
  const taken = (file: string): UserError => new UserError(`${file} exists, and a key is never overwritten`);
  try {
    if (!existsSync(folder)) makePrivateFolder(folder);
    for (const { file } of files) if (lstatSync(file, { throwIfNoEntry: false })) throw taken(file);
    for (const { file, content, mode } of files) {
      writeAtomically(file, content, { mode, keepExisting: true });
      if (readIfPresent(file)?.toString() !== content) throw taken(file);
    }
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError(`Cannot write the keys to ${folder}: ${messageOf(cause)}`, { cause });
  }
  return fingerprintOf(publicKey);
}

function idsIn(folder: string, log: Logger): string[] {
  try {
    return existsSync(folder) ? readdirSync(folder).filter(isValidMinionId) : [];
  } catch (error) {
    log.warn(`Cannot look for pre-seeded keys: ${messageOf(error)}`);
    return [];
  }
}

/** The master's keys, with those that wait in `pki_dir/minions` accepted, so that they can be listed and deleted. */
export async function listKeysWithSeeds(config: MasterConfig, log: Logger): Promise<KeyEntry[]> {
  const { pki_dir } = config.settings;
  const entries = await askMaster(config, log, 'listKeys', {});
  const folder = seedsFolder(pki_dir);
  const names = idsIn(folder, log);
  if (names.length === 0) return entries;
  becomeMastersUser(config.settings);
  const own = new Map(entries.filter(({ status }) => status !== 'denied').map((key) => [key.minion, key]));
  const keys = names.flatMap((minion): KeyEntry[] => {
    try {
      const [seed, present] = [seededKeyOf(pki_dir, minion), own.get(minion)];
      if (!seed) return [];
      if (!present || (present.publicKey === seed.publicKey && present.status !== 'rejected'))
        return [{ minion, publicKey: seed.publicKey, status: 'accepted' }];
      log.warn(`${seed.file} is taken only once salt-key -d has deleted the ${present.status} key of ${minion}`);
    } catch (error) {
      log.warn(describeError(error));
    }
    return [];
  });
  if (keys.length === 0) return entries;
  for (const { minion } of await askMaster(config, log, 'importKeys', { keys })) removeIfPresent(join(folder, minion));
  return askMaster(config, log, 'listKeys', {});
}
