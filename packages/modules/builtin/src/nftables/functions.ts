import { arg, attempt, type Context, defineFunction, perform, queryOrFail } from '@saltern/kit';
import { type LooseRecord, UserError } from '@saltern/values';
import * as z from 'zod';
import { buildRule, ruleArg as rule } from './rule.ts';
import * as nft from './ruleset.ts';

const { tableArg: table, chainArg: chain, familyArg: family } = nft;
const tableArgs = z.object({ table: nft.nameArg.describe('The table.'), family });
const chainArgs = z.object({ table, chain, family });
const ruleArgs = z.object({ table, chain, rule, family });

type Subject = nft.Place & Readonly<{ chain?: string; rule?: string }>;

const subjectOf = (args: Subject): string =>
  `${args.rule ? `rule ${args.rule} in ` : ''}${args.chain ? `chain ${args.chain} in ` : ''}table ${args.table} in family ${args.family}`.replace(
    /^./,
    (first) => first.toUpperCase(),
  );

/** Whether the rule, else the chain, else the table exists. The comment names the first that does not. */
async function find(args: Subject, context: Context) {
  const lacking = (subject: Subject) => ({
    result: false,
    comment: `${subjectOf(subject)} does not exist`,
    handles: [],
  });
  const found = await nft.readTable(context, args);
  if (!found) return lacking({ ...args, chain: undefined, rule: undefined });
  if (args.chain && !found.chains.has(args.chain)) return lacking({ ...args, rule: undefined });
  const handles = args.rule ? await nft.handlesOf(context.host, args, found, args.chain ?? '', args.rule) : [];
  if (args.rule && handles.length === 0) return lacking(args);
  return { result: true, comment: `${subjectOf(args)} exists`, handles };
}

async function check(args: Subject, context: Context) {
  const { result, comment } = await find(args, context);
  return { comment, result };
}

async function outcome(context: Context, commands: string[], did: string) {
  const complaint = await attempt(context, [nft.change(commands)]);
  return { comment: complaint ?? did, result: complaint === undefined };
}

const placeOf = (args: Subject): string => `chain ${args.chain} in table ${args.table} in family ${args.family}`;

async function add(args: z.output<typeof ruleArgs> & { position?: number }, context: Context) {
  if ((await find(args, context)).result)
    return { comment: `Rule ${args.rule} ${placeOf(args)} already exists`, result: false };
  const command = nft.addRule(args, args.chain, args.rule, args.position);
  return outcome(context, [command], `Added rule "${args.rule}" ${placeOf(args)}.`);
}

async function listed({ host }: Context, what: string, given: string): Promise<LooseRecord[]> {
  return JSON.parse(await queryOrFail(host.commands, ['nft', '--json', '--numeric', 'list', what, nft.familyOf(given)]))
    .nftables;
}

const tablesOf = async (context: Context, given: string) =>
  (await listed(context, 'tables', given)).map((item) => item.table as LooseRecord).filter(Boolean);

export const functions = {
  version: defineFunction({
    doc: 'The version of nft.',
    run: async (_, { host }) => (await queryOrFail(host.commands, ['nft', '--version'])).split(' ')[1],
  }),
  check_table: defineFunction({ doc: 'Whether a table exists, as `result`.', args: tableArgs, run: check }),
  check_chain: defineFunction({ doc: 'Whether a chain exists, as `result`.', args: chainArgs, run: check }),
  check: defineFunction({
    doc: 'Whether a chain has a rule, as `result`.',
    examples: ["salt '*' nftables.check filter input rule='tcp dport 22 accept'"],
    args: ruleArgs,
    run: check,
  }),
  get_rule_handle: defineFunction({
    doc: 'The `handle` of a rule.',
    args: ruleArgs,
    async run(args, context) {
      const { result, comment, handles } = await find(args, context);
      return result ? { result, handle: String(handles[0]) } : { comment, result };
    },
  }),
  new_table: defineFunction({
    doc: 'Creates a table.',
    args: tableArgs,
    run: (args, context) => outcome(context, [`add table ${nft.tableAt(args)}`], `${subjectOf(args)} created`),
  }),
  delete_table: defineFunction({
    doc: 'Deletes a table with all that it holds.',
    args: tableArgs,
    run: (args, context) => outcome(context, [`delete table ${nft.tableAt(args)}`], `${subjectOf(args)} deleted`),
  }),
  new_chain: defineFunction({
    doc: 'Creates a chain.',
    args: z.object({ table, chain, ...nft.hookArgs, family }),
    run: async (args, context) =>
      (await find(args, context)).result
        ? { comment: `${subjectOf(args)} already exists`, result: false }
        : outcome(context, [nft.addChain(args, args.chain, args)], `${subjectOf(args)} created`),
  }),
  delete_chain: defineFunction({
    doc: 'Deletes a chain.',
    args: chainArgs,
    run: (args, context) =>
      outcome(context, [`delete chain ${nft.tableAt(args)} ${args.chain}`], `${subjectOf(args)} deleted`),
  }),
  append: defineFunction({
    doc: 'Adds a rule at the end of a chain, unless the chain has it.',
    examples: ["salt '*' nftables.append filter input rule='tcp dport 22 accept'"],
    args: ruleArgs,
    run: add,
  }),
  insert: defineFunction({
    doc: 'Adds a rule at the start of a chain or before another, unless the chain has it.',
    examples: ["salt web1 nftables.insert filter input rule='ip saddr 203.0.113.9 drop' family=inet"],
    args: z.object({ table, chain, position: nft.positionArg, rule, family }),
    run: add,
  }),
  delete: defineFunction({
    doc: 'Deletes a rule, which is given by its handle or in full.',
    examples: ["salt web1 nftables.delete filter input rule='ip saddr 203.0.113.9 drop' family=inet"],
    args: z.object({
      table,
      chain,
      position: arg.oneOrMore.optional().describe('The handle of the rule.'),
      rule: rule.optional(),
      family,
    }),
    async run(args, context) {
      if ((args.position === undefined) === (args.rule === undefined))
        throw new UserError('Specify either a position or a rule');
      const { result, comment, handles } = await find(args, context);
      if (!result) return { comment, result };
      const commands = nft.deleteRules(args, args.chain, args.position ? [args.position] : handles);
      return outcome(context, commands, `Deleted rule "${args.rule ?? args.position}" in ${placeOf(args)}.`);
    },
  }),
  flush: defineFunction({
    doc: 'Deletes all rules of a chain, or of a table.',
    args: z.object({ table, chain: chain.optional(), family }),
    run: (args, context) =>
      outcome(
        context,
        [nft.flush(args, args.chain)],
        `Flushed rules from ${subjectOf(args).replace(/^./, (first) => first.toLowerCase())}.`,
      ),
  }),
  get_policy: defineFunction({
    doc: 'The policy of a chain, or None.',
    examples: ['salt web1 nftables.get_policy filter input family=inet'],
    args: chainArgs,
    run: async (args, context) => (await nft.readTable(context, args))?.chains.get(args.chain)?.policy ?? null,
  }),
  set_policy: defineFunction({
    doc: 'Sets the policy of a chain. Returns False if there is no such chain with a hook.',
    args: z.object({ table, chain, policy: nft.policyArg, family }),
    async run(args, context) {
      if (!(await nft.readTable(context, args))?.chains.get(args.chain)?.hook) return false;
      await perform(context, [nft.change([nft.setPolicy(args, args.chain, args.policy)])]);
      return true;
    },
  }),
  list_tables: defineFunction({
    doc: 'The tables of a family.',
    args: z.object({ family }),
    run: (args, context) => tablesOf(context, args.family),
  }),
  get_rules: defineFunction({
    doc: 'Each table of a family, as nft lists it.',
    examples: ['salt web1 nftables.get_rules family=inet'],
    args: z.object({ family }),
    async run(args, { host }) {
      const all = await queryOrFail(host.commands, ['nft', '--numeric', 'list', 'ruleset', nft.familyOf(args.family)]);
      return all.match(/^table .*?^\}/gms) ?? [];
    },
  }),
  get_rules_json: defineFunction({
    doc: "The tables, chains and rules of a family, in nft's JSON form.",
    args: z.object({ family }),
    run: (args, context) => listed(context, 'ruleset', args.family),
  }),
  get_saved_rules: defineFunction({
    doc: 'The lines of the saved rules, without comments.',
    args: z.object({ conf_file: arg.text.optional().describe('The file; by default `/etc/nftables`.') }),
    run({ conf_file }, { host }) {
      const path = nft.savedPath(host, conf_file);
      const text = host.files.read(path)?.toString();
      if (text === undefined) throw new UserError(`${path} does not exist`);
      return text.split(/(?<=\n)/).filter((line) => /^\s*[^\s#]/.test(line));
    },
  }),
  save: defineFunction({
    doc: 'Saves the rules of all families, and returns them.',
    examples: ['salt web1 nftables.save /etc/nftables.conf'],
    args: z.object({
      filename: arg.text.optional().describe('The file or folder; by default `/etc/nftables`.'),
      family,
    }),
    run: ({ filename }, context) =>
      perform(context, [nft.saveRules(filename)]).then(() => nft.rulesToSave(context.host)),
  }),
  build_rule: defineFunction({
    doc: "A `rule` in nft's own words, from the arguments that the states take.",
    args: z.object({
      table,
      chain: chain.optional(),
      command: arg.oneOf('add', 'insert').optional().describe('With `full`, what to do with the rule.'),
      position: nft.positionArg,
      full: arg.flag.default(false).describe('Give the whole command line.'),
      family,
      options: arg.mapping.describe('The parts of the rule.'),
    }),
    keywords: 'options',
    run(args) {
      const built = {
        comment: 'Successfully built rule',
        rule: buildRule(args.options, nft.familyOf(args.family)),
        result: true,
      };
      if (!args.full) return built;
      if (!args.chain || !args.command)
        return { ...built, comment: `${args.chain ? 'Command' : 'Chain'} needs to be specified`, result: false };
      const position = args.command === 'insert' ? args.position : undefined;
      return { ...built, rule: `nft ${nft.addRule(args, args.chain, built.rule, position)}` };
    },
  }),
};
