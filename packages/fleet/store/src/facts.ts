import { type Kysely, sql } from 'kysely';

/** What a store knows of itself. */
type Fact =
  /** The `keyId` of the key that it is encrypted with. */
  | 'store key id'
  | 'master public key'
  /** The secret half, as clusters shared it up to format 5. It goes when the store is encrypted. */
  | 'master key'
  /** While values of an older format may be left: `in rows`, and then `in free space`. */
  | 'clear text'
  /** What tells its database from one that it was dumped and loaded into. */
  | 'database';

export async function readFact(db: Kysely<unknown>, name: Fact): Promise<Buffer | undefined> {
  return (await sql<{ value: Buffer }>`select value from store_facts where name = ${name}`.execute(db)).rows[0]?.value;
}

export async function writeFact(db: Kysely<unknown>, name: Fact, value: string | Buffer | undefined): Promise<void> {
  if (value === undefined) await sql`delete from store_facts where name = ${name}`.execute(db);
  else {
    await sql`insert into store_facts (name, value) values (${name}, ${Buffer.from(value)})
      on conflict (name) do update set value = excluded.value`.execute(db);
  }
}
