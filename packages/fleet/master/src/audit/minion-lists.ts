import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { deflateRaw, inflateRaw } from 'node:zlib';
import type { AuditRow } from '@saltern/store';
import { dayOf } from './deed.ts';

/** Most jobs to a whole fleet have the list of the one before. */
let last: AuditRow | undefined;

export async function packMinions(minions: readonly string[]): Promise<AuditRow> {
  const text = JSON.stringify(minions);
  const id = `${dayOf(Date.now())}-${createHash('sha256').update(text).digest('hex')}`;
  const row = last?.id === id ? last : { id, body: await promisify(deflateRaw)(text) };
  last = row;
  return row;
}

export const unpackMinions = async (body: Uint8Array): Promise<string[]> =>
  JSON.parse((await promisify(inflateRaw)(body)).toString());
