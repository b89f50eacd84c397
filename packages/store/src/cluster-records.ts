import type { Kysely } from 'kysely';
import type { Tables } from './schema.ts';
import type { Writer } from './writer.ts';

export type ClusterTables = Record<never, never>;

export class ClusterRecords {
  constructor(
    readonly db: Kysely<Tables>,
    readonly writer: Writer,
  ) {}
}
