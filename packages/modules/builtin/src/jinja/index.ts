import { arg, type Context, defineFunction } from '@saltern/kit';
import { renderDocument } from '@saltern/template';
import { mapping, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const path = arg.text.describe('The path in the state tree, without `salt://`.');

/** What a statement binds to `found`. It sees the file's path as `path`, so that no path is ever read as Jinja. */
async function boundBy(statement: string, file: string, context: Context): Promise<Value> {
  const caught: Value[] = [];
  const source = `{% ${statement} %}{% do caught.append(found) %}`;
  const variables = mapping({ path: file }).set('caught', caught);
  await renderDocument({ source, saltenv: context.saltenv, variables }, await context.renderEnvironment());
  return caught[0] ?? null;
}

const importer = (tag: string, format: string) =>
  defineFunction({
    doc: `What \`${tag}\` makes of a file: its text rendered with Jinja, and read as ${format}.`,
    examples: [`salt web1 jinja.${tag} nginx/defaults.${format.toLowerCase()}`],
    args: z.object({ path }),
    run: (args, context) => boundBy(`${tag} path as found`, args.path, context),
  });

export const functions = {
  import_yaml: importer('import_yaml', 'YAML'),
  import_json: importer('import_json', 'JSON'),
  load_map: defineFunction({
    doc: "A variable that a template sets, such as the settings in a formula's `map.jinja`.",
    examples: ['salt web1 jinja.load_map nginx/map.jinja nginx'],
    args: z.object({ path, value: arg.text.describe("The variable's name.") }),
    run(args, context) {
      if (!/^[A-Za-z_]\w*$/.test(args.value)) throw new UserError(`'${args.value}' is not the name of a variable`);
      return boundBy(`from path import ${args.value} as found`, args.path, context);
    },
  }),
};
