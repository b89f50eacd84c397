import { arg, type Context, defineFunction, mergedOver, pathDelimiter } from '@saltern/kit';
import { parseTarget, type Target } from '@saltern/targeting';
import { describeError, isTruthy, repr, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const tgt = arg.of('target').describe('The target expression.');
const byId = { minion_id: arg.text.optional().describe("Match this id in place of the minion's own.") };
const byPath = { delimiter: pathDelimiter };
const asking = {
  tgt_type: arg.text.default('compound').describe('The type of the targets, such as `glob` or `grain`.'),
  ...byId,
};

const merging = {
  merge: arg.of('mapping').default(null).describe('A mapping to merge over the entry that matches.'),
  merge_lists: arg.flag.default(false).describe('That merge joins lists.'),
};

interface Question {
  readonly minion_id?: string;
  readonly delimiter?: string;
}

/** As in Salt, a broken target is logged and matches nothing. One that cannot be decided is an error. */
async function isMatched(context: Context, expression: Value, type: string, question: Question): Promise<boolean> {
  const { id, nodegroups } = context.settings;
  let target: Target;
  try {
    const text = Array.isArray(expression) ? expression.map(str) : str(expression);
    target = parseTarget(text, type, { nodegroups, delimiter: question.delimiter });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    context.log.error(describeError(error));
    return false;
  }
  const [grains, pillar] = [await context.grains(), await context.pillar()];
  const verdict = target.matches({
    id: question.minion_id ?? id,
    grains,
    pillar: isTruthy(pillar.get('_errors')) ? undefined : pillar,
  });
  if (verdict === undefined) throw new UserError(`${repr(expression)} asks about pillar, which failed to compile`);
  return verdict;
}

const matcher = (type: string, what: string, example: string, options: z.ZodRawShape = {}) =>
  defineFunction({
    doc: `Whether ${what}.`,
    examples: [`salt '*' match.${type} '${example}'`],
    args: z.object({ tgt, ...options }),
    run: ({ tgt: target, ...question }, context) => isMatched(context, target, type, question),
  });

const filterBy = defineFunction({
  doc: 'The entry of the first target in a table that matches the minion.',
  examples: ["salt '*' match.filter_by '{web*: 8, default: 2}'"],
  args: z.object({
    lookup: arg.mapping.describe('Entries by target.'),
    ...asking,
    ...merging,
    default: arg.of('text').default('default').describe('The key of the entry to take when none matches.'),
  }),
  async run(args, context) {
    const { lookup } = args;
    for (const [target, entry] of lookup) {
      if (await isMatched(context, target, args.tgt_type, args)) return mergedOver(entry, args.merge, args.merge_lists);
    }
    return lookup.get(args.default);
  },
});

const searchBy = defineFunction({
  doc: 'The keys of a table whose lists hold a target that matches the minion, once for each; None if there are none.',
  examples: ["salt '*' match.search_by '{front: [web*, lb*], back: [db*]}'"],
  args: z.object({ lookup: arg.mapping.describe('Lists of targets by name.'), ...asking }),
  async run(args, context) {
    const names: Value[] = [];
    for (const [name, targets] of args.lookup) {
      for (const target of [targets ?? []].flat()) {
        if (await isMatched(context, target, args.tgt_type, args)) names.push(name);
      }
    }
    return names.length > 0 ? names : null;
  },
});

const ifElse = defineFunction({
  doc: 'The value after the first condition that holds, or else the last argument.',
  examples: ["salt '*' match.ifelse G@os:Debian apache2 httpd"],
  args: z.object({
    args: arg.list(arg.value).describe('Pairs of a target, or True or False, and a value; then the default.'),
    ...asking,
    ...merging,
  }),
  rest: 'args',
  async run({ args, ...question }, context) {
    if (args.length % 2 === 0) throw new UserError('The ifelse function must have an odd number of arguments!');
    for (let at = 0; at + 1 < args.length; at += 2) {
      const condition = args[at] as Value;
      const holds =
        typeof condition === 'boolean' ? condition : await isMatched(context, condition, question.tgt_type, question);
      if (holds) return mergedOver(args[at + 1] as Value, question.merge, question.merge_lists);
    }
    return args.at(-1);
  },
});

export const functions = {
  glob: matcher('glob', "a shell pattern fits the minion's id", 'web*', byId),
  pcre: matcher('pcre', "a regular expression fits the start of the minion's id", 'web[0-9]+', byId),
  list: matcher('list', "the minion's id is in a list", 'web1,db1', byId),
  compound: matcher('compound', 'a compound target matches the minion', 'web* and G@os:Debian', byId),
  grain: matcher('grain', 'a grain fits `path:pattern`', 'os:Deb*', byPath),
  grain_pcre: matcher('grain_pcre', 'a grain fits `path:regular expression`', 'os:(Debian|Ubuntu)', byPath),
  pillar: matcher('pillar', 'a pillar value fits `path:pattern`', 'app:tier:front', byPath),
  pillar_pcre: matcher('pillar_pcre', 'a pillar value fits `path:regular expression`', 'app:tier:(front|back)', byPath),
  ipcidr: matcher('ipcidr', 'the minion has this address, or one in this network', '10.0.0.0/8'),
  saltclass: matcher('saltclass', "a shell pattern fits the name of one of the minion's classes", 'roles.db*'),
  filter_by: filterBy,
  search_by: searchBy,
  ifelse: ifElse,
};
