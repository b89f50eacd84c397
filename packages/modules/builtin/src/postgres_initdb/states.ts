import { argsInOrder, defineState, planned, settled } from '@saltern/kit';
import { change } from '../database-servers.ts';
import { initdbArgs, initialize, isDataFolder } from '../postgres/initdb.ts';

export const states = {
  present: defineState({
    doc: 'Runs initdb, unless the folder has been initialized. Set `postgres.bins_dir` if initdb is not on the path.',
    examples: ['/var/lib/pgsql/data:\n  postgres_initdb.present:\n    - auth: peer\n    - locale: C.UTF-8'],
    undoable: 'no',
    args: argsInOrder('name user password auth encoding locale runas waldir checksums', initdbArgs.shape),
    inspect: async (args, context) => (isDataFolder(context, args.name) ? undefined : initialize(context, args)),
    plan({ name }, initdb) {
      const subject = `Postgres data directory ${name}`;
      if (initdb === undefined) return settled(`${subject} is already present`);
      return planned(
        [initdb],
        change(`${subject} is set to be initialized`, `${subject} has been initialized`, { [name]: 'Present' }),
      );
    },
  }),
};
