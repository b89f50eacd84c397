import { defineResource } from '@saltern/kit';
import { change, nothingToRemove } from '../database-servers.ts';
import {
  creationArgs,
  dropExtension,
  extensionAttributes,
  name,
  needsMove,
  needsUpgrade,
  readExtension,
  removalArgs,
  saveExtension,
} from '../postgres/extensions.ts';
import { lookInside, stateLoginArgs } from '../postgres/psql.ts';
import { removal } from '../postgres/wording.ts';

const LOGIN = 'user maintenance_db db_user db_password db_host db_port';

export const states = defineResource({
  noun: 'Extension',
  docs: {
    absent: 'Removes an extension. It fails if something depends on it, unless `cascade` is given.',
  },
  examples: [
    'pgcrypto:\n  postgres_extension.present:\n    - maintenance_db: shop',
    'pgcrypto:\n  postgres_extension.absent:\n    - maintenance_db: shop',
  ],
  identity: { name, ...stateLoginArgs },
  attributes: extensionAttributes,
  options: creationArgs,
  removalOptions: removalArgs,
  order: {
    present: `name if_not_exists schema ext_version from_version ${LOGIN}`,
    absent: `name if_exists restrict cascade ${LOGIN}`,
  },
  holdsData: true,
  from: (args, context) => lookInside(context, args, (server) => readExtension(context, server, args.name)),
  read: (_, { found }) => found && { ...found, schema: found.schema_name, ext_version: found.extversion },
  matches: {
    schema: (wanted, found) => !needsMove(wanted, found),
    ext_version: (wanted, found) => !needsUpgrade(wanted, found),
  },
  create: (wanted, { server, found }) => [saveExtension(server, wanted, found)],
  remove: (unwanted, _, { server }) => [dropExtension(server, unwanted)],
  wording: {
    created: ({ name }, seen) =>
      change(
        `Extension ${name} is set to be installed`,
        `The extension ${name} has been installed`,
        { [name]: 'Installed' },
        seen,
      ),
    updated: ({ name }) =>
      change(`Extension ${name} is set to be upgraded`, `The extension ${name} has been upgraded`, {
        [name]: 'Upgraded',
      }),
    removed: ({ name }) => removal('Extension', name),
    missing: ({ name }, { gone }) => nothingToRemove(`Extension ${name} is not present, so it cannot be removed`, gone),
  },
});
