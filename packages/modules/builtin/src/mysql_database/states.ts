import { defineResource } from '@saltern/kit';
import { change, nothingToRemove } from '../database-servers.ts';
import {
  type Database,
  databaseAttributes,
  dropDatabase,
  name,
  readDatabase,
  saveDatabase,
} from '../mysql/databases.ts';
import { connectionArgs } from '../mysql/login.ts';
import { applySql, look } from '../mysql/session.ts';

/** Newer servers report `utf8` as `utf8mb3`. */
const plain = (name: string): string => name.toLowerCase().replace(/^utf8mb3/, 'utf8');
const isSame = (wanted: string | undefined, found: string): boolean => !wanted || plain(wanted) === plain(found);

export const states = defineResource({
  noun: 'Database',
  docs: {
    present:
      'Ensures that a MariaDB or MySQL database exists.\n\n' +
      "The `mysql_` states need no Python library. They log in as the minion's user through the local " +
      'socket, unless told otherwise. Each of `host`, `port`, `user`, `pass`, `db`, `unix_socket`, ' +
      '`default_file` and `default_group` comes from an argument, such as `connection_host`. Else it comes ' +
      "from the minion's config, grains or pillar, as `mysql.host`. Else it comes from the `[client]` group " +
      'of the option file that `default_file` names, such as `/etc/mysql/debian.cnf`.\n\n' +
      'Over TCP, TLS is used if the server offers it. To require or verify it, put `ssl-mode`, `ssl-ca`, ' +
      '`ssl-cert`, `ssl-key` or `ssl-verify-server-cert` in the option file. Its other `ssl-` and `tls-` ' +
      'options are refused.',
  },
  examples: ['wiki:\n  mysql_database.present:\n    - character_set: utf8mb4', 'wiki:\n  mysql_database.absent: []'],
  identity: { name, ...connectionArgs },
  attributes: databaseAttributes,
  order: { present: 'name character_set collate' },
  holdsData: true,
  from: (args, context) => look(context, args, (session) => readDatabase(session, args.name)),
  read: (_, { found }) => found,
  matches: {
    character_set: (wanted, found) => isSame(wanted.character_set, found.character_set),
    collate: (wanted, found) => isSame(wanted.collate, found.collate),
  },
  create: (wanted) => [saveDatabase('CREATE', wanted)],
  update: (wanted) => [saveDatabase('ALTER', wanted)],
  remove: (unwanted) => [dropDatabase(unwanted)],
  apply: applySql,
  wording: {
    created: ({ name }, seen) =>
      change(
        `Database ${name} is not present and needs to be created`,
        `The database ${name} has been created`,
        { [name]: 'Present' },
        seen,
      ),
    updated(wanted, { found, differing }) {
      const lines = differing.map(
        (key) => `Database ${key.replace('_', ' ')} ${wanted[key]} != ${found[key]} needs to be updated`,
      );
      const comment = [
        ...(differing.includes('character_set') ? [] : [`Database ${wanted.name} is already present`]),
        ...lines,
      ].join('\n');
      const preview = Object.fromEntries(differing.map((key) => [key, { before: found[key], now: wanted[key] }]));
      return { would: comment, did: comment, preview };
    },
    removed: ({ name }) =>
      change(`Database ${name} is present and needs to be removed`, `Database ${name} has been removed`, {
        [name]: 'Absent',
      }),
    missing: ({ name }, seen) => nothingToRemove(`Database ${name} is not present, so it cannot be removed`, seen),
  },
  conclude: {
    // A character set brings its own collation, and the other way round.
    async present(args, context, before) {
      const now = before && (await look(context, args, (session) => readDatabase(session, args.name))).found;
      if (!before || !now) return {};
      const changed = (Object.keys(before) as (keyof Database)[]).filter((key) => before[key] !== now[key]);
      return { changes: Object.fromEntries(changed.map((key) => [key, { before: before[key], now: now[key] }])) };
    },
  },
});
