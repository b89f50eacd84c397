import { join } from 'node:path';
import { messageOf, UserError } from '@saltern/data';
import type { Kysely } from 'kysely';
import type { Notices } from './postgres/notices.ts';

/** One of the two databases, open and migrated. */
export interface Database {
  readonly db: Kysely<unknown>;
  /** Connections of their own, where there can be several: a lease or a return must not wait behind a fleet's reads. */
  readonly urgent?: Kysely<unknown>;
  readonly notices?: Notices;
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
    const hint = cause instanceof UserError ? cause.hint : undefined;
    throw new UserError(`${failure}: ${messageOf(cause)}`, { place: { file: name }, hint, cause });
  }
}

export const opening = <T>(name: string, work: () => Promise<T>): Promise<T> =>
  explaining('Cannot open the store', name, work);
