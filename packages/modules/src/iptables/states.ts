import { isTruthy, type Mapping, str, UserError, type Value } from '@saltern/data';
import {
  arg,
  type Context,
  defineState,
  type Module,
  type Plan,
  type ReadContext,
  type StateDefinition,
  type Step,
  settled,
} from '@saltern/engine';
import * as z from 'zod';
import { wordArg } from '../file/edit/line-arguments.ts';
import * as firewall from './firewall.ts';
import { ruleWords, showWords } from './rule.ts';

const tableArgs = z.object({
  name: arg.text.describe('Only a label.'),
  table: firewall.tableArg,
  family: firewall.familyArg,
  save: firewall.saveArg,
});
const chainArgs = tableArgs.extend({ name: firewall.chainArg });
const ruleArgs = tableArgs.extend({
  chain: firewall.chainArg.optional(),
  position: z
    .preprocess((given) => (given === 'last' ? -1 : given), arg.integer)
    .meta({ type: 'integer' })
    .optional()
    .describe('The place in the chain, from 1; -1 or `last` is the end.'),
  rules: arg.list(arg.mapping).optional().describe('Several rules, each a mapping of these arguments.'),
  options: arg.mapping.describe(
    "The rule, by the names of iptables' long options. A value that starts with `!` is negated.",
  ),
});

type TableArgs = z.output<typeof tableArgs>;
type FirewallStep = Step & Readonly<{ place: TableArgs; words: readonly string[] }>;

const stepFor = (place: TableArgs, words: readonly string[]): FirewallStep => ({
  place,
  words,
  changes: { locale: place.name },
  preview: {},
});

async function apply({ place, words }: FirewallStep, context: Context): Promise<void> {
  await firewall.change(context, place, words, `Failed to change iptables for ${place.name}`);
  if (isTruthy(place.save))
    await firewall.saveRules(context, place, typeof place.save === 'string' ? place.save : undefined);
}

/** Looks at the firewall, unless an earlier state has yet to install it. */
function lookingAt<Args extends firewall.Table, Seen>(look: (args: Args, context: ReadContext) => Promise<Seen>) {
  return async (args: Args, context: ReadContext): Promise<{ seen?: Seen; unmet?: string }> => {
    const program = firewall.programOf(args);
    return context.host.commands.which(program)
      ? { seen: await look(args, context) }
      : { unmet: `The program '${program}' is not installed` };
  };
}

type Verb = '-A' | '-I' | '-D';
type RuleArgs = z.output<typeof ruleArgs>;
type Rule = Readonly<{ args: RuleArgs; words: string[]; shown: string; isDone: boolean }>;

function eachRule(args: RuleArgs): RuleArgs[] {
  const { rules, options, ...shared } = args;
  const own = (rule: Mapping): [string, Value][] => Array.from(rule, ([key, value]) => [str(key), value]);
  const isShared = ([key]: [string, Value]): boolean => key in tableArgs.shape || key === 'chain' || key === 'position';
  return (rules ?? [new Map()]).map((rule) => {
    const merged = { ...shared, ...Object.fromEntries(own(rule).filter(isShared)) };
    const parsed = ruleArgs.safeParse({
      ...merged,
      options: new Map([...options, ...own(rule).filter((pair) => !isShared(pair))]),
    });
    if (!parsed.success)
      throw new UserError(`'${String(parsed.error.issues[0]?.path[0])}' ${parsed.error.issues[0]?.message}`);
    return parsed.data;
  });
}

async function inspectRule(verb: Verb, args: RuleArgs, { host }: ReadContext): Promise<Rule> {
  const { chain, position } = args;
  if (chain === undefined) throw new UserError('Error: Chain needs to be specified');
  if (verb === '-I' && position === undefined)
    throw new UserError('Error: Position needs to be specified or use append (-A)');
  const rule = ruleWords(args.options);
  const byPosition = verb === '-D' && rule.length === 0;
  if (byPosition && position === undefined) throw new UserError('Error: Either rule or position needs to be specified');
  const count = position === undefined ? 0 : firewall.rulesIn(await firewall.listChain(host, args, chain)).length;
  const place =
    position !== undefined && position < 0 ? Math.max(1, count + position + (verb === '-I' ? 2 : 1)) : position;
  const at = verb === '-I' || byPosition ? String(place) : '';
  const isThere = byPosition ? Number(place) <= count : await firewall.hasRule(host, args, chain, rule);
  const [program = '', ...start] = firewall.commandFor(args, [verb, chain]);
  const shown = [host.commands.which(program), ...start, at, showWords(rule)].join(' ');
  return { args, words: [verb, chain, ...(at ? [at] : []), ...rule], shown, isDone: isThere === (verb !== '-D') };
}

function describeRule(verb: Verb, { args: { name, family, save }, shown, isDone }: Rule): [would: string, did: string] {
  const tail = verb === '-A' ? `(${shown}) for ${family}` : `for ${family} (${shown})`;
  const subject = `iptables rule for ${name}`;
  if (isDone)
    return Array(2).fill(`${subject} already ${verb === '-D' ? 'absent' : 'set'} ${tail}`) as [string, string];
  if (verb === '-D') return [`${subject} needs to be deleted ${tail}`, `Delete ${subject} ${shown}`];
  return [
    `${subject} needs to be set ${tail}`,
    `Set ${isTruthy(save) ? 'and saved ' : ''}${subject} to: ${shown} for ${family}`,
  ];
}

function ruleState(verb: Verb, doc: string): StateDefinition {
  return defineState({
    doc,
    args: ruleArgs,
    keywords: 'options',
    inspect: lookingAt((args: RuleArgs, context) =>
      Promise.all(eachRule(args).map((rule) => inspectRule(verb, rule, context))),
    ),
    plan(_, { seen = [], unmet }): Plan<FirewallStep> {
      const comments = seen.map((rule) => describeRule(verb, rule));
      return {
        steps: seen.filter(({ isDone }) => !isDone).map(({ args, words }) => stepFor(args, words)),
        would: unmet ?? comments.map(([would]) => would).join('\n'),
        did: comments.map(([, did]) => did).join('\n'),
        unmet,
      };
    },
    apply,
  });
}

const inspectChain = lookingAt((args: TableArgs, { host }) => firewall.listChain(host, args, args.name));
const inspectNamedChain = lookingAt((args: TableArgs & { chain?: string }, { host }) =>
  firewall.listChain(host, args, args.chain),
);

export const states: Module['states'] = {
  append: ruleState('-A', 'Adds a rule at the end of a chain, unless the chain has it.'),
  insert: ruleState('-I', 'Adds a rule at a place in a chain, unless the chain has it anywhere.'),
  delete: ruleState('-D', 'Deletes a rule, or whichever is at `position`.'),
  chain_present: defineState({
    doc: 'Creates a chain.',
    args: chainArgs,
    inspect: inspectChain,
    plan(args, { seen, unmet }) {
      const { name, table, family } = args;
      if (seen) return settled(`iptables ${name} chain is already exist in ${table} table for ${family}`);
      const subject = `iptables ${name} chain in ${table} table`;
      return {
        steps: [stepFor(args, ['-N', name])],
        would: `${subject} needs to be set for ${family}`,
        did: `${subject} create success for ${family}`,
        unmet,
      };
    },
    apply,
  }),
  chain_absent: defineState({
    doc: 'Empties and deletes a chain.',
    args: chainArgs,
    inspect: lookingAt(
      async (args: TableArgs, { host }) =>
        (await firewall.listChain(host, args, args.name)) && firewall.listChain(host, args),
    ),
    plan(args, { seen, unmet }) {
      const { name, table, family } = args;
      if (!seen)
        return { ...settled(`iptables ${name} chain is already absent in ${table} table for ${family}`), unmet };
      const [subject, steps] = [
        `iptables ${name} chain in ${table} table`,
        [stepFor(args, ['-F', name]), stepFor(args, ['-X', name])],
      ];
      // A chain that is going to stay must keep its rules.
      const reason = firewall.whyKept(seen, name);
      return {
        steps,
        unmet: reason && `Failed to delete ${subject} for ${family}: ${reason}`,
        would: `${subject} needs to be removed ${family}`,
        did: `${subject} delete success for ${family}`,
      };
    },
    apply,
  }),
  set_policy: defineState({
    doc: 'Sets the policy of a built-in chain.',
    args: tableArgs.extend({ chain: firewall.chainArg, policy: wordArg.describe('ACCEPT or DROP.') }),
    inspect: inspectNamedChain,
    plan(args, { seen, unmet }) {
      const { chain, table, family, policy } = args;
      const subject = `iptables default policy for chain ${chain} on table ${table} for ${family}`;
      if (firewall.policyIn(seen) === policy) return settled(`${subject} already set to ${policy}`);
      const did = `Set ${isTruthy(args.save) ? 'and saved ' : ''}default policy for ${chain} to ${policy} family ${family}`;
      return {
        steps: [stepFor(args, ['-P', chain, policy])],
        would: `${subject} needs to be set to ${policy}`,
        did,
        unmet,
      };
    },
    apply,
  }),
  flush: defineState({
    doc: 'Deletes all rules of a chain, or of a table.',
    args: tableArgs.extend({ chain: firewall.chainArg.optional() }),
    inspect: inspectNamedChain,
    plan(args, { seen, unmet }) {
      const place = `iptables rules in ${args.table} table ${args.chain ?? ''} chain ${args.family} family`;
      if (firewall.rulesIn(seen).length === 0) return { ...settled(`No ${place}`), unmet };
      return {
        steps: [stepFor(args, args.chain ? ['-F', args.chain] : ['-F'])],
        would: `${place} needs to be flushed`,
        did: `Flush ${place}`,
      };
    },
    apply,
  }),
};
