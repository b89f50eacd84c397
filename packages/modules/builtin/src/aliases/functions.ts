import { defineFunction, defineStepFunction } from '@saltern/kit';
import * as z from 'zod';
import { aliasArg, hasTarget, readAliases, setTarget, targetArg, targetsOf } from './table.ts';

const aliasArgs = z.object({ alias: aliasArg });
const pairArgs = aliasArgs.extend({ target: targetArg });

export const functions = {
  list_aliases: defineFunction({
    doc: 'The target of each mail alias.',
    examples: ["salt '*' aliases.list_aliases"],
    run: (_, context) => targetsOf(readAliases(context)),
  }),
  get_target: defineFunction({
    doc: 'The target of an alias, or an empty text.',
    examples: ["salt '*' aliases.get_target root"],
    args: aliasArgs,
    run: ({ alias }, context) => targetsOf(readAliases(context)).get(alias) ?? '',
  }),
  has_target: defineFunction({
    doc: 'Whether an alias has exactly this target.',
    args: pairArgs,
    run: ({ alias, target }, context) => hasTarget(readAliases(context), alias, target),
  }),
  set_target: defineStepFunction({
    doc: 'Sets an alias.',
    examples: ["salt '*' aliases.set_target root ops@example.com"],
    args: pairArgs,
    steps: ({ alias, target }, context) => setTarget(readAliases(context), alias, target),
  }),
  rm_alias: defineStepFunction({
    doc: 'Removes an alias.',
    examples: ["salt '*' aliases.rm_alias news"],
    args: aliasArgs,
    steps: ({ alias }, context) => setTarget(readAliases(context), alias),
  }),
};
