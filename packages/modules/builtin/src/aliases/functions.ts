import { type Context, changesFile, defineFunction, type Module } from '@saltern/kit';
import * as z from 'zod';
import { aliasArg, hasTarget, readAliases, saveAliases, targetArg, targetsOf, withTarget } from './table.ts';

const aliasArgs = z.object({ alias: aliasArg });
const pairArgs = aliasArgs.extend({ target: targetArg });

async function setTarget(context: Context, alias: string, target?: string): Promise<true> {
  const rewrite = withTarget(readAliases(context), alias, target);
  if (changesFile(rewrite)) await saveAliases({ rewrite }, context);
  return true;
}

export const functions: Module['functions'] = {
  list_aliases: defineFunction({
    doc: 'The target of each mail alias.',
    args: z.object({}),
    run: (_, context) => targetsOf(readAliases(context)),
  }),
  get_target: defineFunction({
    doc: 'The target of an alias, or an empty text.',
    args: aliasArgs,
    run: ({ alias }, context) => targetsOf(readAliases(context)).get(alias) ?? '',
  }),
  has_target: defineFunction({
    doc: 'Whether an alias has exactly this target.',
    args: pairArgs,
    run: ({ alias, target }, context) => hasTarget(readAliases(context), alias, target),
  }),
  set_target: defineFunction({
    doc: 'Sets an alias.',
    args: pairArgs,
    run: ({ alias, target }, context) => setTarget(context, alias, target),
  }),
  rm_alias: defineFunction({
    doc: 'Removes an alias.',
    args: aliasArgs,
    run: ({ alias }, context) => setTarget(context, alias),
  }),
};
