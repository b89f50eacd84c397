import { join } from 'node:path';
import { silentLog } from '@saltern/config';
import { type Kysely, sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import type { Tables } from './schema.ts';
import { connectToFile } from './sqlite/connection.ts';
import { Writer } from './writer.ts';

test('a full store takes a removal past the writes that wait, and then those that fit, in order', async () => {
  const db = connectToFile(join(scratchFolder(), 'store.db')) as Kysely<Tables>;
  const writer = new Writer(db, silentLog);
  onTestFinished(() => writer.close().then(() => db.destroy()));
  await sql`create table things (name text, body blob)`.execute(db);
  await sql`pragma max_page_count = 40`.execute(db);
  const add = (name: string) => (trx: Kysely<Tables>) =>
    sql`insert into things values (${name}, zeroblob(100000))`.execute(trx);
  const clear = (): Promise<unknown> => writer.makeRoom((trx) => sql`delete from things`.execute(trx));
  const names = async (): Promise<unknown[]> => (await sql`select name from things`.execute(db)).rows;

  await writer.attempt(add('old'));
  const [first, second] = [writer.insist(add('first')), writer.insist(add('second'))];
  await expect(writer.attempt(add('refused'))).rejects.toThrow('disk is full');
  await clear();
  await first;
  expect(await names()).toEqual([{ name: 'first' }]);
  await expect(writer.attempt(add('refused'))).rejects.toThrow('disk is full');
  await clear();
  await second;
  expect(await names()).toEqual([{ name: 'second' }]);
});
