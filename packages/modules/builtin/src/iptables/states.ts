import {
  arg,
  defineState,
  type Plan,
  type ReadContext,
  refused,
  type StateDefinition,
  type Step,
  settled,
  step,
  stepsIn,
  wordArg,
} from '@saltern/kit';
import { isTruthy, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { missingProgram } from '../missing-program.ts';
import * as firewall from './firewall.ts';
import { chainsReversal, type Scope } from './reversal.ts';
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
    .describe('For `insert`, the place in the chain, from 1; -1 or `last` is the end.'),
  rules: arg.list(arg.mapping).optional().describe('Several rules, each a mapping of these arguments.'),
  options: arg.mapping.describe(
    "The rule, by the names of iptables' long options. A value that starts with `!` is negated.",
  ),
});

type TableArgs = z.output<typeof tableArgs>;

const fileOf = ({ save }: TableArgs): string | undefined => (typeof save === 'string' ? save : undefined);

function stepsFor(place: TableArgs, words: readonly string[]): Step[] {
  const [verb, chain = '', ...rule] = words;
  const change = firewall.change(place, words, `Failed to change iptables for ${place.name}`);
  const copies: Step = step.later(async ({ host }) =>
    (await firewall.hasRule(host, place, chain, rule)) ? [change, copies] : [],
  );
  const saving = isTruthy(place.save) && firewall.saveRules(place, fileOf(place));
  return stepsIn([change, verb === '-D' && copies, saving, { changes: { locale: place.name }, preview: {} }]);
}

interface FirewallState<Schema extends z.ZodObject, Seen>
  extends Pick<StateDefinition<Schema>, 'doc' | 'examples' | 'args' | 'keywords'> {
  /** `save` is seen to even without a change, since a rule that is in force but not saved is gone after a boot. */
  readonly keepsSaved?: boolean;
  /** What it changes, unless that is the chain of its `chain`. */
  scopesOf?(args: z.output<Schema>): Scope[];
  look(args: z.output<Schema>, context: ReadContext): Promise<Seen>;
  /** `unmet` if an earlier state has yet to install the firewall. */
  plan(args: z.output<Schema>, facts: { seen?: Seen; unmet?: string }): Plan<Step>;
}

function firewallState<Schema extends z.ZodObject, Seen>(state: FirewallState<Schema, Seen>) {
  const { look, plan, keepsSaved, scopesOf = (args) => [args as Scope], ...declared } = state;
  return defineState({
    ...declared,
    reversal: chainsReversal(scopesOf),
    async inspect(args, context): Promise<{ seen?: Seen; unmet?: string; isUnsaved?: boolean }> {
      const place = args as TableArgs;
      const unmet = missingProgram(context.host, firewall.programOf(place));
      if (unmet) return { unmet };
      const isUnsaved =
        keepsSaved && isTruthy(place.save) && !(await firewall.isSaved(context.host, place, fileOf(place)));
      return { seen: await look(args, context), isUnsaved };
    },
    plan(args, facts): Plan<Step> {
      const planned = plan(args, facts);
      if (!facts.isUnsaved || planned.steps.length > 0) return planned;
      // As in Salt, saving alone is no change.
      const place = args as TableArgs;
      return { ...planned, steps: [{ ...firewall.saveRules(place, fileOf(place)), isQuiet: true }] };
    },
  });
}

type Verb = '-A' | '-I' | '-D';
type RuleArgs = z.output<typeof ruleArgs>;
type Rule = Awaited<ReturnType<typeof inspectRule>>;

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

async function inspectRule(verb: Verb, args: RuleArgs, { host }: ReadContext) {
  const { chain, position } = args;
  if (chain === undefined) throw new UserError('Error: Chain needs to be specified');
  if (verb === '-I' && position === undefined)
    throw new UserError('Error: Position needs to be specified or use append (-A)');
  const rule = ruleWords(args.options);
  if (verb === '-D' && rule.length === 0) {
    throw new UserError(
      'Error: The rule needs to be specified, since a position alone would delete another with each run',
    );
  }
  const isFromEnd = verb === '-I' && Number(position) < 0;
  const count = isFromEnd ? firewall.rulesIn(await firewall.listChain(host, args, chain)).length : 0;
  const at = verb === '-I' ? String(isFromEnd ? Math.max(1, count + Number(position) + 2) : position) : '';
  const isThere = await firewall.hasRule(host, args, chain, rule);
  const shown = firewall.showCommand(host, args, [verb, chain, at, showWords(rule)]);
  return { args, words: [verb, chain, ...(at ? [at] : []), ...rule], shown, isDone: isThere === (verb !== '-D') };
}

function describeRule(verb: Verb, { args: { name, family, save }, shown, isDone }: Rule): Pick<Plan, 'would' | 'did'> {
  const tail = verb === '-A' ? `(${shown}) for ${family}` : `for ${family} (${shown})`;
  const subject = `iptables rule for ${name}`;
  if (isDone) return settled(`${subject} already ${verb === '-D' ? 'absent' : 'set'} ${tail}`);
  if (verb === '-D') return { would: `${subject} needs to be deleted ${tail}`, did: `Delete ${subject} ${shown}` };
  const did = `Set ${isTruthy(save) ? 'and saved ' : ''}${subject} to: ${shown} for ${family}`;
  return { would: `${subject} needs to be set ${tail}`, did };
}

function ruleState(verb: Verb, doc: string, example: string): StateDefinition {
  return firewallState({
    doc,
    examples: [example],
    args: ruleArgs,
    keywords: 'options',
    scopesOf: eachRule,
    keepsSaved: verb !== '-D',
    look: (args, context) => Promise.all(eachRule(args).map((rule) => inspectRule(verb, rule, context))),
    plan(_, { seen = [], unmet }): Plan<Step> {
      const comments = seen.map((rule) => describeRule(verb, rule));
      const due = new Map(seen.filter(({ isDone }) => !isDone).map((rule) => [rule.shown, rule]));
      return {
        steps: [...due.values()].flatMap(({ args, words }) => stepsFor(args, words)),
        would: unmet ?? comments.map(({ would }) => would).join('\n'),
        did: comments.map(({ did }) => did).join('\n'),
        unmet,
      };
    },
  });
}

const namedChain = (args: TableArgs): Scope[] => [{ ...args, chain: args.name }];
const inspectChain = (args: TableArgs, { host }: ReadContext) => firewall.listChain(host, args, args.name);
const inspectNamedChain = (args: TableArgs & { chain?: string | null }, { host }: ReadContext) =>
  firewall.listChain(host, args, args.chain ?? undefined);

export const states = {
  append: ruleState(
    '-A',
    'Adds a rule at the end of a chain, unless the chain has it.\n\n' +
      'Any long option of iptables is an argument, as in `dport: 22`, and is passed without a shell. Matches ' +
      'that an option implies are added. An address, port or interface of False is refused.\n\n' +
      'With `save`, `append` and `insert` write the file whenever it differs from the rules in force. The ' +
      'other states write it after a change. A new file has mode 0600.',
    'allow-ssh:\n  iptables.append:\n    - chain: INPUT\n    - protocol: tcp\n    - dport: 22\n    - jump: ACCEPT',
  ),
  insert: ruleState(
    '-I',
    'Adds a rule at a place in a chain, unless the chain has it anywhere.',
    'loopback:\n  iptables.insert:\n    - chain: INPUT\n    - position: 1\n    - i: lo\n    - jump: ACCEPT',
  ),
  delete: ruleState(
    '-D',
    'Deletes a rule, as often as the chain has it.\n\n' +
      'A `position` alone is refused, since each run would delete another rule.',
    'no-ftp:\n  iptables.delete:\n    - chain: INPUT\n    - protocol: tcp\n    - dport: 21\n    - jump: ACCEPT',
  ),
  chain_present: firewallState({
    doc: 'Creates a chain.',
    examples: ['WEB:\n  iptables.chain_present: []'],
    args: chainArgs,
    scopesOf: namedChain,
    look: inspectChain,
    plan(args, { seen, unmet }) {
      const { name, table, family } = args;
      if (seen) return settled(`iptables ${name} chain is already exist in ${table} table for ${family}`);
      const subject = `iptables ${name} chain in ${table} table`;
      const [would, did] = [`${subject} needs to be set for ${family}`, `${subject} create success for ${family}`];
      return { steps: stepsFor(args, ['-N', name]), would, did, unmet };
    },
  }),
  chain_absent: firewallState({
    doc: 'Empties and deletes a chain. One that cannot be deleted keeps its rules.',
    examples: ['WEB:\n  iptables.chain_absent: []'],
    args: chainArgs,
    scopesOf: namedChain,
    look: async (args, context) => (await inspectChain(args, context)) && firewall.listChain(context.host, args),
    plan(args, { seen, unmet }) {
      const { name, table, family } = args;
      if (!seen)
        return { ...settled(`iptables ${name} chain is already absent in ${table} table for ${family}`), unmet };
      const subject = `iptables ${name} chain in ${table} table`;
      // A chain that is going to stay must keep its rules.
      const reason = firewall.whyKept(seen, name);
      return {
        steps: [...stepsFor(args, ['-F', name]), ...stepsFor(args, ['-X', name])],
        unmet: reason && `Failed to delete ${subject} for ${family}: ${reason}`,
        would: `${subject} needs to be removed ${family}`,
        did: `${subject} delete success for ${family}`,
      };
    },
  }),
  set_policy: firewallState({
    doc: 'Sets the policy of a built-in chain.',
    examples: ['no-forwarding:\n  iptables.set_policy:\n    - chain: FORWARD\n    - policy: DROP'],
    args: tableArgs.extend({ chain: firewall.chainArg, policy: wordArg.describe('ACCEPT or DROP.') }),
    look: inspectNamedChain,
    plan(args, { seen, unmet }) {
      const { chain, table, family, policy } = args;
      const subject = `iptables default policy for chain ${chain} on table ${table} for ${family}`;
      if (firewall.policyIn(seen) === policy) return settled(`${subject} already set to ${policy}`);
      const did = `Set ${isTruthy(args.save) ? 'and saved ' : ''}default policy for ${chain} to ${policy} family ${family}`;
      return {
        steps: stepsFor(args, ['-P', chain, policy]),
        would: `${subject} needs to be set to ${policy}`,
        did,
        unmet,
      };
    },
  }),
  flush: firewallState({
    doc: 'Deletes all rules of a chain, or of a table. An empty `chain` is refused.',
    examples: ['empty-web:\n  iptables.flush:\n    - chain: WEB'],
    args: tableArgs.extend({ chain: firewall.chainArg.nullish() }),
    look: inspectNamedChain,
    plan(args, { seen, unmet }) {
      if (args.chain === null) return refused("'chain' is empty: leave it out to flush the whole table");
      const place = `iptables rules in ${args.table} table ${args.chain ?? ''} chain ${args.family} family`;
      if (firewall.rulesIn(seen).length === 0) return { ...settled(`No ${place}`), unmet };
      const steps = stepsFor(args, args.chain ? ['-F', args.chain] : ['-F']);
      return { steps, would: `${place} needs to be flushed`, did: `Flush ${place}` };
    },
  }),
};
