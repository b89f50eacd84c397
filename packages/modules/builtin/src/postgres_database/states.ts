import { arg, defineResource } from '@saltern/kit';
import { change, nothingToRemove } from '../database-servers.ts';
import {
  alterDatabase,
  createDatabase,
  databaseAttributes,
  databaseOptions,
  dropDatabase,
  readDatabases,
} from '../postgres/databases.ts';
import { look, STATE_LOGIN, stateLoginArgs } from '../postgres/psql.ts';
import { removal } from '../postgres/wording.ts';

/** `utf-8` is `UTF8`, and `en_US.utf8` is `en_US.UTF-8`. */
const plain = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');
const isSame = (wanted: string | undefined, found: string): boolean => !wanted || plain(wanted) === plain(found);

export const states = defineResource({
  noun: 'Database',
  docs: {
    absent: 'Ends the sessions of a PostgreSQL database, and drops it with its data.',
    present:
      'Ensures that a PostgreSQL database exists. Its encoding and locale can only be set when it is created.\n\n' +
      'The `postgres_` states run `psql`, version 10 or later, as the system user `postgres` through the ' +
      'local socket. For another server, give the `db_` arguments, or put `postgres.host`, `postgres.port`, ' +
      "`postgres.user` and `postgres.pass` in the minion's config, grains or pillar. Names and passwords are " +
      'never on a command line.\n\n' +
      'The setting `postgres.bins_dir` says where `psql` and `initdb` are, if not on the PATH. ' +
      '`postgres.timeout` limits each command to so many seconds.',
  },
  examples: [
    'shop:\n  postgres_database.present:\n    - owner: shop\n    - encoding: UTF8',
    'shop:\n  postgres_database.absent: []',
  ],
  identity: { name: arg.text.describe('The name of the database.'), ...stateLoginArgs },
  attributes: databaseAttributes,
  options: databaseOptions,
  order: {
    present: `name tablespace encoding lc_collate lc_ctype owner owner_recurse template ${STATE_LOGIN}`,
    absent: `name ${STATE_LOGIN}`,
  },
  holdsData: true,
  beyondUndo: ({ owner, owner_recurse }) =>
    owner && owner_recurse ? 'who owned each of its objects is not kept' : undefined,
  from: (args, context) => look(context, args, async (server) => (await readDatabases(context, server, args.name))[0]),
  read: (_, { found }) =>
    found && {
      tablespace: found.Tablespace,
      encoding: found.Encoding,
      lc_collate: found.Collate,
      lc_ctype: found.Ctype,
      owner: found.Owner,
    },
  matches: {
    encoding: (wanted, found) => isSame(wanted.encoding, found.encoding),
    lc_collate: (wanted, found) => isSame(wanted.lc_collate, found.lc_collate),
    lc_ctype: (wanted, found) => isSame(wanted.lc_ctype, found.lc_ctype),
    owner: ({ owner }, found) => !owner || owner === found.owner,
    tablespace: ({ tablespace }, found) => !tablespace || tablespace === found.tablespace,
  },
  create: (wanted, { server }) => [createDatabase(server, wanted)],
  update: ({ name, owner, owner_recurse, tablespace }, { differing }, { server }) =>
    alterDatabase(server, {
      name,
      owner_recurse,
      owner: differing.includes('owner') ? owner : undefined,
      tablespace: differing.includes('tablespace') ? tablespace : undefined,
    }),
  fixed: ['encoding', 'lc_collate', 'lc_ctype'],
  remove: ({ name }, _, { server }) => [dropDatabase(server, name)],
  wording: {
    created: ({ name }, seen) =>
      change(
        `Database ${name} is set to be created`,
        `The database ${name} has been created`,
        { [name]: 'Present' },
        seen,
      ),
    updated: ({ name }) =>
      change(
        `Database ${name} exists, but parameters need to be changed`,
        `Parameters for database ${name} have been changed`,
        {
          [name]: 'Parameters changed',
        },
      ),
    stuck: ({ name }) => `Database ${name} has wrong parameters which couldn't be changed on fly.`,
    removed: ({ name }) => removal('Database', name),
    missing: ({ name }, seen) => nothingToRemove(`Database ${name} is not present, so it cannot be removed`, seen),
  },
});
