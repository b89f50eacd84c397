import { arg, defineFunction, defineStepFunction, perform, queryOrFail, wordArg, wordsByLine } from '@saltern/kit';
import { splitShellWords } from '@saltern/text';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import * as firewall from './firewall.ts';
import { ruleWords, showWords } from './rule.ts';

const { tableArg: table, chainArg: chain, familyArg: family } = firewall;
const rule = arg.text.transform(splitShellWords).meta({ type: 'text' }).describe("The rule, in iptables' own words.");
const position = arg.integer.describe('The place in the chain, from 1.');
const chainArgs = z.object({ table, chain, family });
const ruleArgs = z.object({ table, chain, rule, family });
const insertArgs = z.object({ table, chain, position, rule, family });

function changer<Schema extends z.ZodObject>(doc: string, args: Schema, words: (args: z.output<Schema>) => string[]) {
  return defineStepFunction({ doc, args, steps: (given) => [firewall.change(given as firewall.Table, words(given))] });
}

export const functions = {
  append: {
    ...changer('Adds a rule at the end of a chain.', ruleArgs, (args) => ['-A', args.chain, ...args.rule]),
    examples: ["salt web1 iptables.append filter INPUT rule='-p tcp --dport 443 -j ACCEPT'"],
  },
  insert: {
    ...changer('Adds a rule at a place in a chain.', insertArgs, (args) => [
      '-I',
      args.chain,
      String(args.position),
      ...args.rule,
    ]),
    examples: ["salt web1 iptables.insert filter INPUT position=1 rule='-s 203.0.113.9 -j DROP'"],
  },
  delete: {
    ...changer(
      'Deletes the rule at a place, or the one that is given.',
      z.object({ table, chain, position: position.optional(), rule: rule.optional(), family }),
      (args) => [
        '-D',
        args.chain,
        ...(args.position === undefined ? [] : [String(args.position)]),
        ...(args.rule ?? []),
      ],
    ),
    examples: ["salt web1 iptables.delete filter INPUT rule='-s 203.0.113.9 -j DROP'"],
  },
  new_chain: changer('Creates a chain.', chainArgs, (args) => ['-N', args.chain]),
  delete_chain: changer('Deletes an empty chain.', chainArgs, (args) => ['-X', args.chain]),
  flush: changer(
    'Deletes all rules of a chain, or of a table.',
    z.object({ table, chain: chain.optional(), family }),
    (args) => (args.chain ? ['-F', args.chain] : ['-F']),
  ),
  set_policy: changer(
    'Sets the policy of a built-in chain.',
    z.object({ table, chain, policy: wordArg.describe('ACCEPT or DROP.'), family }),
    (args) => ['-P', args.chain, args.policy],
  ),
  get_policy: defineFunction({
    doc: 'The policy of a built-in chain.',
    examples: ['salt web1 iptables.get_policy filter INPUT'],
    args: chainArgs,
    run: async (args, { host }) => firewall.policyIn(await firewall.listChain(host, args, args.chain)),
  }),
  get_saved_policy: defineFunction({
    doc: 'The policy of a chain in the saved rules, or None.',
    args: z.object({
      table,
      chain,
      conf_file: arg.text.optional().describe("The file; by default the system's usual one."),
      family,
    }),
    run(args, { host }) {
      const path = firewall.savedPath(host, args, args.conf_file);
      const saved = host.files.read(path)?.toString();
      if (saved === undefined) throw new UserError(`${path} does not exist`);
      const tables = saved.split(/^\*/m).map(wordsByLine);
      const lines = tables.find(([heading]) => heading?.[0] === args.table);
      return lines?.find(([first]) => first === `:${args.chain}`)?.[1] ?? null;
    },
  }),
  version: defineFunction({
    doc: 'The version of iptables.',
    args: z.object({ family }),
    run: async (args, { host }) =>
      (await queryOrFail(host.commands, [firewall.programOf(args), '--version'])).split(/\s/)[1],
  }),
  check: defineFunction({
    doc: 'Whether a chain has a rule.',
    examples: ["salt '*' iptables.check filter INPUT rule='-p tcp --dport 22 -j ACCEPT'"],
    args: ruleArgs,
    run: (args, { host }) => firewall.hasRule(host, args, args.chain, args.rule),
  }),
  check_chain: defineFunction({
    doc: 'Whether a chain exists.',
    args: chainArgs,
    run: async (args, { host }) => (await firewall.listChain(host, args, args.chain)) !== undefined,
  }),
  build_rule: defineFunction({
    doc: "A rule in iptables' own words, from the arguments that the states take.",
    args: z.object({
      table,
      chain: chain.optional(),
      command: wordArg.optional().describe('With `full`, what to do with the rule, such as `A` or `insert`.'),
      position: arg.text.default('').describe('With `full`, the place in the chain.'),
      full: arg.flag.default(false).describe('Give the whole command line.'),
      family,
      options: arg.mapping.describe("The rule, by the names of iptables' long options."),
    }),
    keywords: 'options',
    run(args, { host }) {
      const words = showWords(ruleWords(args.options));
      if (!args.full) return words;
      if (!args.chain) throw new UserError('Error: Chain needs to be specified');
      if (!args.command) throw new UserError('Error: Command needs to be specified');
      const verb = `${args.command.length === 1 ? '-' : '--'}${args.command}`;
      return firewall.showCommand(host, args, [verb, args.chain, args.position, words]);
    },
  }),
  save: defineFunction({
    doc: 'Saves all rules to a file.',
    examples: ['salt web1 iptables.save'],
    args: z.object({ filename: arg.text.optional().describe("The file; by default the system's usual one."), family }),
    async run(args, context) {
      await perform(context, [firewall.saveRules(args, args.filename)]);
      return `Wrote 1 lines to "${firewall.savedPath(context.host, args, args.filename)}"`;
    },
  }),
};
