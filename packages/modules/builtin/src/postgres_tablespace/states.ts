import { resolve } from 'node:path';
import { arg, defineResource } from '@saltern/kit';
import { type Mapping, str } from '@saltern/values';
import { change, nothingToRemove } from '../database-servers.ts';
import { look, STATE_LOGIN, stateLoginArgs } from '../postgres/psql.ts';
import {
  alterTablespace,
  createTablespace,
  dropTablespace,
  locationArg,
  readTablespaces,
  tablespaceAttributes,
} from '../postgres/tablespaces.ts';
import { removal } from '../postgres/wording.ts';

/** All options are numbers. */
const optionsIn = (array: string): Mapping =>
  new Map(Array.from(array.matchAll(/(\w+)=([^,}]*)/g), ([, key, value]) => [key as string, Number(value)]));

const newOptions = (wanted: Mapping | undefined, found: Mapping): Mapping =>
  new Map([...(wanted ?? [])].filter(([key, value]) => found.get(key) !== Number(str(value))));

export const states = defineResource({
  noun: 'Tablespace',
  examples: [
    'fast:\n  postgres_tablespace.present:\n    - directory: /srv/fast',
    'fast:\n  postgres_tablespace.absent: []',
  ],
  identity: { name: arg.text.describe('The name of the tablespace.'), ...stateLoginArgs },
  attributes: { directory: locationArg, ...tablespaceAttributes },
  order: {
    present: `name directory options owner ${STATE_LOGIN}`,
    absent: 'name user maintenance_db db_user db_password db_host db_port',
  },
  fixed: ['directory'],
  from: (args, context) =>
    look(context, args, async (server) => (await readTablespaces(context, server, args.name))[0]),
  read: (_, { found }) => found && { directory: found.Location, options: optionsIn(found.Opts), owner: found.Owner },
  matches: {
    directory: ({ directory }, found) => resolve('/', directory) === found.directory,
    options: ({ options }, found) => newOptions(options, found.options).size === 0,
    owner: ({ owner }, found) => !owner || owner === found.owner,
  },
  create: ({ name, directory, options, owner }, { server }) => [
    createTablespace(server, name, directory, options, owner),
  ],
  update: ({ name, owner, options }, _, { server }) => [
    alterTablespace(server, name, { new_owner: owner, set_option: options }),
  ],
  takeBack: ({ name }, before, now, { server }) =>
    Array.from(now.options.keys(), str).map(
      (option) => !Object.hasOwn(before.options, option) && alterTablespace(server, name, { reset_option: option }),
    ),
  remove: ({ name }, _, { server }) => [dropTablespace(server, name)],
  wording: {
    created: ({ name }, seen) =>
      change(
        `Tablespace ${name} is set to be created`,
        `The tablespace ${name} has been created`,
        { [name]: 'Present' },
        seen,
      ),
    updated({ name, owner, options }, { found, differing }) {
      const changes = { owner: differing.includes('owner') ? owner : undefined };
      return differing.includes('options')
        ? change(`Tablespace ${name} options to be altered`, `Tablespace ${name} opts changed`, {
            [name]: { ...changes, options: newOptions(options, found.options) },
          })
        : change(`Tablespace ${name} owner to be altered`, `Tablespace ${name} owner changed`, { [name]: changes });
    },
    removed: ({ name }) => removal('Tablespace', name),
    missing: ({ name }, seen) => nothingToRemove(`Tablespace ${name} is not present, so it cannot be removed`, seen),
  },
});
