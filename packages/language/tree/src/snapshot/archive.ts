import { createCipheriv, createDecipheriv, createHash, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { readdirSync, statfsSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { makePrivateFolder, readIfPresent, removeIfPresent, writeAtomically } from '@saltern/disk';
import { loadMasterKey } from '@saltern/keys';
import { messageOf, UserError } from '@saltern/values';
import { snapshotsFolder } from '../backends.ts';
import { unlessAbsent } from '../disk.ts';
import { type Manifest, packManifest, unpackManifest } from './manifest.ts';

const CIPHER = 'aes-256-gcm';
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

export const sha256Of = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');
const namesIn = (folder: string): string[] => unlessAbsent(() => readdirSync(folder)) ?? [];

/**
 * A master's snapshots: a manifest each, and one copy of each file's contents for all of them. They hold pillar, so
 * contents and names alike are made with keys that come from the master's key, which all of a cluster share.
 */
export class SnapshotArchive {
  readonly #manifests: string;
  readonly copies: string;
  readonly #cipherKey: Buffer;
  readonly #nameKey: Buffer;

  constructor({ data_dir, pki_dir }: { readonly data_dir: string; readonly pki_dir: string }) {
    this.#manifests = join(snapshotsFolder({ data_dir }), 'manifests');
    this.copies = join(snapshotsFolder({ data_dir }), 'files');
    const keys = Buffer.from(hkdfSync('sha256', loadMasterKey(pki_dir).secret, '', 'saltern snapshots 1', 64));
    [this.#cipherKey, this.#nameKey] = [keys.subarray(0, 32), keys.subarray(32)];
  }

  nameOf(sha256: string): string {
    return createHmac('sha256', this.#nameKey).update(sha256).digest('hex').slice(0, 32);
  }

  copyNames(): Set<string> {
    return new Set(namesIn(this.copies));
  }

  freeBytes(): number {
    const { bavail, bsize } = statfsSync(makePrivateFolder(this.copies));
    return bavail * bsize;
  }

  /** Neither atomic nor synced, which would take most of the time: a damaged one is noticed, and made again. */
  addCopy(name: string, bytes: Buffer): void {
    writeFileSync(join(this.copies, name), this.#encrypted(name, bytes), { mode: 0o600 });
  }

  copy(sha256: string): Buffer | undefined {
    return this.#read(this.copies, this.nameOf(sha256));
  }

  /** Gives its id, which is the same for the same files. */
  addManifest(manifest: Manifest): string {
    const packed = packManifest(manifest);
    const id = this.nameOf(sha256Of(packed));
    if (this.#read(this.#manifests, id)) this.markUsed(id);
    else this.importManifest(id, this.#encrypted(id, packed));
    return id;
  }

  manifest(id: string): Manifest | undefined {
    const packed = this.#read(this.#manifests, id);
    return packed && unpackManifest(packed);
  }

  /** Still encrypted, for the other masters. */
  exportManifest(id: string): Buffer | undefined {
    return readIfPresent(join(this.#manifests, id));
  }

  importManifest(id: string, exported: Buffer): void {
    try {
      writeAtomically(join(makePrivateFolder(this.#manifests), id), exported);
    } catch (cause) {
      throw new UserError(`The master cannot keep a snapshot of its roots: ${messageOf(cause)}`, { cause });
    }
  }

  /** False when there is no such manifest. */
  markUsed(id: string): boolean {
    const mark = (): boolean => {
      utimesSync(join(this.#manifests, id), new Date(), new Date());
      return true;
    };
    return unlessAbsent(mark) ?? false;
  }

  /** Removes the manifests that have not been used for this long, and the copies that no other has. */
  async removeUnused(unusedMs: number): Promise<void> {
    const ids = namesIn(this.#manifests);
    const isOld = (id: string): boolean => Date.now() - statSync(join(this.#manifests, id)).mtimeMs > unusedMs;
    const old = new Set(ids.filter(isOld));
    if (old.size === 0 && ids.length > 0) return;
    for (const id of old) removeIfPresent(join(this.#manifests, id));
    const needed = new Set<string>();
    for (const id of ids.filter((each) => !old.has(each))) {
      for (const { sha256 } of this.manifest(id)?.files.values() ?? []) if (sha256) needed.add(sha256);
      await nextTurn();
    }
    const unneeded = this.copyNames();
    for (const sha256 of needed) unneeded.delete(this.nameOf(sha256));
    for (const name of unneeded) await rm(join(this.copies, name), { force: true });
  }

  #encrypted(name: string, bytes: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#cipherKey, nonce).setAAD(Buffer.from(name));
    return Buffer.concat([nonce, cipher.update(bytes), cipher.final(), cipher.getAuthTag()]);
  }

  /** A damaged one is removed, so that the next snapshot makes it again. */
  #read(folder: string, name: string): Buffer | undefined {
    const stored = readIfPresent(join(folder, name));
    if (!stored) return undefined;
    try {
      const decipher = createDecipheriv(CIPHER, this.#cipherKey, stored.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(name)).setAuthTag(stored.subarray(-TAG_BYTES));
      const bytes = decipher.update(stored.subarray(NONCE_BYTES, -TAG_BYTES));
      decipher.final();
      return bytes;
    } catch {
      removeIfPresent(join(folder, name));
      return undefined;
    }
  }
}
