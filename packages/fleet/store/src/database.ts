import { join } from 'node:path';
import type { MasterSettings } from '@saltern/config';
import { messageOf, UserError } from '@saltern/values';
import type { Kysely } from 'kysely';
import type { Cipher } from './cipher.ts';
import { isDamage, REPAIR_HINT } from './damage.ts';
import type { Notices } from './postgres/notices.ts';

/** Where a store is, and its keys. */
export type StorePlace = Pick<MasterSettings, 'data_dir' | 'pki_dir' | 'store'>;

/** One of the two databases, open and migrated. */
export interface Database {
  readonly db: Kysely<unknown>;
  /** Connections of their own, where there can be several: a lease or a return must not wait behind a fleet's reads. */
  readonly urgent?: Kysely<unknown>;
  readonly notices?: Notices;
  readonly cipher: Cipher;
  /** It differs in a database that the store was dumped and loaded into. */
  readonly identity: string;
  /** Gives some free space back to the disk, and says whether there may be more. PostgreSQL sees to its own. */
  shrink?(): Promise<boolean>;
  /** After the last write. */
  close(): Promise<void>;
}

export const storeFile = (dataDir: string): string => join(dataDir, 'store.db');

/** PostgreSQL is down or out of reach, so the store may open at a later try. */
export class StoreAwayError extends UserError {}

/** Makes any failure an error for the user that names the store. */
export async function explaining<T>(failure: string, name: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof UserError && cause.place) throw cause;
    const hint = cause instanceof UserError ? cause.hint : isDamage(cause) ? REPAIR_HINT : undefined;
    throw new UserError(`${failure}: ${messageOf(cause)}`, { place: { file: name }, hint, cause });
  }
}

export const opening = <T>(name: string, work: () => Promise<T>): Promise<T> =>
  explaining('Cannot open the store', name, work);
