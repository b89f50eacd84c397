import { arg, type ReadContext, type Step } from '@saltern/kit';
import { defineServerFunction, done } from './define.ts';
import { rowsOf, type Server, script } from './psql.ts';
import { id } from './sql.ts';

export const languageArgs = {
  name: arg.text.describe('The procedural language.'),
  maintenance_db: arg.text.describe('The database.'),
};

export const readLanguages = async (context: ReadContext, server: Server): Promise<string[]> =>
  (await rowsOf<'lanname'>(context, server, 'SELECT lanname FROM pg_language')).map(({ lanname }) => lanname);

/** From version 13 on, the server takes this for CREATE EXTENSION. */
export const createLanguage = (server: Server, name: string): Step =>
  script(server, `Failed to install language ${name}`, `CREATE LANGUAGE ${id(name)};`);

export function dropLanguage(server: Server, name: string): Step {
  const text = `BEGIN; DROP EXTENSION IF EXISTS ${id(name)}; DROP LANGUAGE IF EXISTS ${id(name)}; COMMIT;`;
  return script(server, `Failed to remove language ${name}`, text);
}

const LOGIN = 'maintenance_db user host port password runas';
const ofOne = { args: languageArgs, order: `name ${LOGIN}` };

export const functions = {
  language_list: defineServerFunction({
    doc: 'The languages of a database, each by its own name.',
    args: { maintenance_db: languageArgs.maintenance_db },
    order: LOGIN,
    run: async (_, server, context) => new Map((await readLanguages(context, server)).map((name) => [name, name])),
  }),
  language_exists: defineServerFunction({
    doc: 'Whether a database has a language.',
    ...ofOne,
    run: async ({ name }, server, context) => (await readLanguages(context, server)).includes(name),
  }),
  language_create: defineServerFunction({
    doc: 'Installs a language. False if it is there.',
    ...ofOne,
    run: async ({ name }, server, context) =>
      !(await readLanguages(context, server)).includes(name) && done(context, [createLanguage(server, name)]),
  }),
  language_remove: defineServerFunction({
    doc: 'Removes a language. False if it is not there.',
    ...ofOne,
    run: async ({ name }, server, context) =>
      (await readLanguages(context, server)).includes(name) && done(context, [dropLanguage(server, name)]),
  }),
};
