import { arg, type Context, defineFunction } from '@saltern/kit';
import { absorb, clone, isMapping, type Mapping, MERGE_STRATEGIES, type MergeOptions } from '@saltern/values';
import * as z from 'zod';

const operand = z
  .custom<Mapping>(isMapping, 'Cannot update using non-dict types in dictupdate.update()')
  .meta({ type: 'mapping' });

const mergeLists = arg.flag.default(false).describe('Join lists, where the later would replace the earlier.');

const manner = z.object({
  strategy: arg.text.default('smart').describe('`recurse`, `overwrite`, `aggregate`, `list`, `none` or `smart`.'),
  renderer: arg.text.default('yaml').describe('`smart` is `aggregate` when this ends in `yamlex`, and else `recurse`.'),
  merge_lists: mergeLists,
});

function optionsOf({ strategy: name, renderer, merge_lists }: z.output<typeof manner>, { log }: Context): MergeOptions {
  const strategy = MERGE_STRATEGIES.find((known) => known === name);
  if (!strategy) log.warn(`Unknown merging strategy '${name}', fallback to recurse`);
  return {
    strategy: strategy === 'smart' && renderer.endsWith('yamlex') ? 'aggregate' : strategy,
    mergeLists: merge_lists,
  };
}

export const functions = {
  merge: defineFunction({
    doc: 'A new mapping in which the second is merged over the first.',
    examples: ["salt web1 slsutil.merge '{tls: {port: 443}}' '{tls: {ciphers: HIGH}}'"],
    args: z.object({
      obj_a: operand.describe('The earlier mapping.'),
      obj_b: operand.describe('The mapping that wins.'),
      ...manner.shape,
    }),
    run: (args, context) => absorb(clone(args.obj_a), args.obj_b, optionsOf(args, context)),
  }),
  merge_all: defineFunction({
    doc: 'A new mapping in which each of a list is merged over those before it.',
    args: z.object({ lst: arg.list(operand).describe('The mappings.'), ...manner.shape }),
    run(args, context) {
      const options = optionsOf(args, context);
      return args.lst.reduce((merged, next) => absorb(merged, clone(next), options), new Map());
    },
  }),
  update: defineFunction({
    doc: 'Merges the second mapping into the first, which it changes and returns. It makes no copy, so in a long loop it is faster than `slsutil.merge`.',
    examples: ["salt web1 slsutil.update '{port: 80}' '{port: 8080}'"],
    args: z.object({
      dest: operand.describe('The mapping to change.'),
      upd: operand.describe('The mapping that wins.'),
      recursive_update: arg.flag.default(true).describe('Merge at every depth; else replace top-level values.'),
      merge_lists: mergeLists,
    }),
    run: ({ dest, upd, recursive_update, merge_lists }) =>
      absorb(dest, upd, { strategy: recursive_update ? 'recurse' : 'overwrite', mergeLists: merge_lists }),
  }),
};
