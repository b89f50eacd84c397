import type { Kysely } from 'kysely';
import type { Tables } from './schema.ts';
import type { Writer } from './writer.ts';

export type TokenTables = Record<never, never>;

export class TokenRecords {
  constructor(
    readonly db: Kysely<Tables>,
    readonly writer: Writer,
  ) {}
}
