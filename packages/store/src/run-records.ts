import type { Kysely } from 'kysely';
import type { Tables } from './schema.ts';
import type { Writer } from './writer.ts';

export type RunTables = Record<never, never>;

export class RunRecords {
  constructor(
    readonly db: Kysely<Tables>,
    readonly writer: Writer,
  ) {}
}
