import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states as databases } from '../postgres_database/states.ts';
import { states as extensions } from '../postgres_extension/states.ts';
import { isPasswordOf, verifierOf } from './passwords.ts';
import { id, literal, parseRows } from './sql.ts';

const machineWith = (csv) => ({
  '/etc/passwd': 'postgres:x:5:5::/:/bin/sh\n',
  psql: '',
  '/bin/psql -XAtqw --set=ON_ERROR_STOP=1': csv,
});
const run = (sql) => `$ /bin/psql -XAtqw --set=ON_ERROR_STOP=1 < ${sql}`;
const SHOP = machineWith('Name,Owner,Encoding,Collate,Ctype,Tablespace\nshop,kim,UTF8,C,C,pg_default\n');
const HSTORE = machineWith('extname,extversion,extrelocatable,schema_name\nhstore,1.8,t,public\n');

describe('postgres_database.present', () =>
  testPlans(databases.present, [
    [
      'quotes names',
      { name: 'a"b', owner: 'kim' },
      machineWith('Name\n'),
      [run('CREATE DATABASE "a""b" OWNER "kim";')],
    ],
    ['knows an encoding by any spelling', { name: 'shop', encoding: 'utf-8' }, SHOP, []],
    [
      'changes only the owner',
      { name: 'shop', owner: 'bob', tablespace: 'pg_default' },
      SHOP,
      [run('ALTER DATABASE "shop" OWNER TO "bob";')],
    ],
    ['cannot change a collation', { name: 'shop', lc_collate: 'de_DE' }, SHOP, [], { fails: true }],
  ]));

describe('postgres_extension', () => {
  testPlans(extensions.present, [
    ['keeps a newer version', { name: 'hstore', ext_version: '1.7' }, HSTORE, []],
    [
      'upgrades an older one',
      { name: 'hstore', ext_version: '1.10' },
      HSTORE,
      [run(`BEGIN; ALTER EXTENSION "hstore" UPDATE TO '1.10'; COMMIT;`)],
    ],
  ]);
  testPlans(extensions.absent, [
    [
      'cascades when told to',
      { name: 'hstore', cascade: true },
      HSTORE,
      [run('DROP EXTENSION IF EXISTS "hstore" CASCADE;')],
    ],
  ]);
});

test('rows come back as COPY was given them', () => {
  const field = fc.string({ unit: fc.constantFrom('a', ',', '"', '\n', '\r', ' ') });
  const quoted = (text) => (/[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const property = fc.property(fc.array(fc.record({ a: field, b: field })), (rows) => {
    const csv = `a,b\n${rows.map(({ a, b }) => `${quoted(a)},${quoted(b)}\n`).join('')}`;
    expect(parseRows(csv)).toEqual(rows);
  });
  fc.assert(property, { seed: 1 });
});

test('a backslash is escaped in a literal, and a null byte is refused', () => {
  expect(literal("a\\'")).toBe("E'a\\\\'''");
  expect(() => id('a\0')).toThrow('null byte');
});

test.each(['md5', 'scram-sha-256'])('a %s verifier is known again, unless the other kind is asked for', (method) => {
  const stored = verifierOf('kim', 'md5 is how it starts', method);
  expect(isPasswordOf('kim', 'md5 is how it starts', stored)).toBe(true);
  expect(isPasswordOf('kim', stored, stored)).toBe(true);
  expect(isPasswordOf('kim', 'other', stored)).toBe(false);
  expect(isPasswordOf('kim', 'md5 is how it starts', stored, method === 'md5' ? 'scram-sha-256' : 'md5')).toBe(false);
});
