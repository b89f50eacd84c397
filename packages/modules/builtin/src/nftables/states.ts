import {
  arg,
  defineResource,
  defineState,
  type Plan,
  type ReadContext,
  refused,
  type Step,
  settled,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { missingProgram } from '../missing-program.ts';
import { chainsReversal, tableReversal } from './reversal.ts';
import { buildRule } from './rule.ts';
import * as nft from './ruleset.ts';

const { tableArg: table, familyArg: family, chainArg: chain } = nft;
const name = arg.text.describe('Only a label.');
const saving = {
  save: arg.flag
    .default(false)
    .describe(
      'Write all rules to `/etc/nftables` whenever it differs. If that is a folder, the file is ' +
        '`salt-all-in-one.nft` in it.',
    ),
  save_filename: arg.text
    .optional()
    .describe("Another file for `save`, such as the one that your distribution's service reads."),
};
type Saving = Readonly<{ name: string; save: boolean; save_filename?: string }>;

/** `unmet` is what an earlier state has yet to bring. */
async function look(place: nft.Place & { chain?: string | null }, context: ReadContext) {
  const unmet = missingProgram(context.host, 'nft');
  if (unmet) return { unmet };
  const found = await nft.readTable(context, place);
  const where = `in family ${place.family} does not exist`;
  if (!found) return { missing: `Table ${place.table} ${where}` };
  const own = found.chains.get(place.chain ?? '');
  const missing = place.chain && !own ? `Chain ${place.chain} in table ${place.table} ${where}` : undefined;
  return { table: found, chain: own, missing };
}

const changed = (args: { name: string }) => ({ changes: { locale: args.name }, preview: {} });

/** A rule that is in force but not saved is gone after a boot. As in Salt, saving alone is no change. */
const saved = (args: Saving): Step[] => (args.save ? [{ ...nft.saveRules(args.save_filename), isQuiet: true }] : []);

function changing(args: Saving, change: Step, words: Pick<Plan, 'would' | 'did' | 'unmet'>): Plan<Step> {
  return { steps: [{ ...change, ...changed(args) }, ...saved(args)], ...words };
}

const kept = (args: Saving, comment: string, unmet?: string): Plan<Step> => ({
  ...settled(comment),
  steps: saved(args),
  unmet,
});

const tables = defineResource({
  noun: 'Table',
  docs: { absent: 'Deletes a table with all its chains and rules.' },
  examples: ['filter:\n  nftables.table_present:\n    - family: inet', 'old:\n  nftables.table_absent: []'],
  identity: { name: nft.nameArg.describe('The table.'), family },
  reversal: tableReversal,
  from: (args, context) => look({ ...args, table: args.name }, context),
  read: (_, seen) => seen.table && {},
  create: (args) => [nft.change([`add table ${nft.tableAt({ ...args, table: args.name })}`])],
  remove: (args) => [nft.change([`delete table ${nft.tableAt({ ...args, table: args.name })}`])],
  wording: {
    kept: (args) => `nftables table ${args.name} already exists in family ${args.family}`,
    created: (args, { unmet }) => ({
      would: `nftables table ${args.name} would be created in family ${args.family}`,
      did: `nftables table ${args.name} successfully created in family ${args.family}`,
      ...changed(args),
      unmet,
    }),
    removed: (args) => ({
      would: `nftables table ${args.name} would be deleted from family ${args.family}`,
      did: `nftables table ${args.name} successfully deleted from family ${args.family}`,
      ...changed(args),
    }),
    missing: (args, { unmet }) => ({
      ...settled(`nftables table ${args.name} is already absent from family ${args.family}`),
      unmet,
    }),
  },
});

const chains = defineResource({
  noun: 'Chain',
  docs: {
    present: 'Creates a chain. One that exists with another hook, type or priority fails the state.',
    absent: 'Deletes a chain with its rules. If it cannot be deleted, it keeps them.',
  },
  examples: [
    'input:\n  nftables.chain_present:\n    - table_type: filter\n    - hook: input\n    - priority: 0',
    'web:\n  nftables.chain_absent: []',
  ],
  identity: { name: chain, table, family },
  attributes: nft.hookArgs,
  order: { present: 'name table table_type hook priority' },
  fixed: ['table_type', 'hook', 'priority'],
  reversal: chainsReversal,
  from: (args, context) => look({ ...args, chain: args.name }, context),
  read: (_, seen) => seen.chain,
  // The number that a priority's name stands for depends on the family.
  matches: {
    priority: ({ priority }, found) => Number.isNaN(Number(priority)) || Number(priority) === Number(found.priority),
  },
  create: (args) => [nft.change([nft.addChain(args, args.name, args)])],
  remove: (args) => [nft.change([nft.flush(args, args.name), `delete chain ${nft.tableAt(args)} ${args.name}`])],
  wording: {
    kept: (args) => `nftables ${args.name} chain is already exist in ${args.table} table for ${args.family}`,
    created: (args, seen) => ({
      would: `nftables chain ${args.name} would be created in table ${args.table} for family ${args.family}`,
      did: `nftables ${args.name} chain in ${args.table} table create success for ${args.family}`,
      ...changed(args),
      unmet: seen.table ? undefined : (seen.unmet ?? seen.missing),
    }),
    removed: (args) => ({
      would: `nftables chain ${args.name} would be deleted from table ${args.table} for family ${args.family}`,
      did: `nftables ${args.name} chain in ${args.table} table delete success for ${args.family}`,
      ...changed(args),
    }),
    missing: (args, { unmet }) => ({
      ...settled(`nftables ${args.name} chain is already absent in ${args.table} table for ${args.family}`),
      unmet,
    }),
  },
});

const ruleArgs = z.object({
  name,
  family,
  table,
  chain,
  ...saving,
  comment: arg.ignored(),
  options: arg.mapping.describe('The parts of the rule, which `nftables.append` lists.'),
});

async function lookForRule(args: z.output<typeof ruleArgs>, context: ReadContext) {
  const rule = buildRule(args.options, nft.familyOf(args.family));
  if (rule === '') throw new UserError('Rule needs to be specified');
  const seen = { ...(await look(args, context)), rule, handles: [] as number[] };
  try {
    if (seen.table) seen.handles = await nft.handlesOf(context.host, args, seen.table, args.chain, rule);
    return seen;
  } catch (error) {
    // The rule may name a chain or a set that an earlier state has yet to make.
    if (error instanceof UserError) return { ...seen, unmet: `Failed to check nftables rule: ${error.message}` };
    throw error;
  }
}

function planRule(args: z.output<typeof ruleArgs>, seen: Awaited<ReturnType<typeof lookForRule>>, position?: number) {
  const { rule, handles, unmet = seen.missing } = seen;
  const subject = `nftables rule for ${args.name}`;
  const tail = position === undefined ? `(${rule}) for ${args.family}` : `for ${args.family} (${rule})`;
  if (handles.length > 0) return kept(args, `${subject} already set ${tail}`);
  return changing(args, nft.change([nft.addRule(args, args.chain, rule, position)], `Failed to set ${subject}`), {
    would: `${subject} needs to be set ${tail}`,
    did: `Set ${args.save ? 'and Saved ' : ''}${subject} to: ${rule} for ${args.family}`,
    unmet,
  });
}

const SSH = '    - chain: input\n    - proto: tcp\n    - dport: 22\n    - jump: accept';

export const states = {
  table_present: tables.present,
  table_absent: tables.absent,
  chain_present: chains.present,
  chain_absent: chains.absent,
  append: defineState({
    doc:
      'Adds a rule at the end of a chain, unless the chain has it.\n\n' +
      'A rule is found however it is spelled. To learn how nft will write it, Saltern loads it in an empty ' +
      'network namespace with `unshare --net`. A container needs `CAP_SYS_ADMIN` for that. Each change is ' +
      'one transaction.\n\n' +
      '`if`, `of`, `source` and `destination` take one value, a list, or a set such as `@name`. `proto`, ' +
      '`dport`, `sport`, `icmp-type` and `icmpv6-type` match protocols and ports. `connstate` and `pkttype` ' +
      "match the connection's state and the kind of packet, and `counter` counts. A value that starts with " +
      '`!` is negated.\n\n' +
      "`jump` is a verdict, a chain, or statements in nft's own words. `to-port`, `to-source`, " +
      '`to-destination` and `reject-with` go with it.\n\n' +
      'Any other argument, or an empty one, fails the state, because the rule would match more than it says.',
    examples: [`allow-ssh:\n  nftables.append:\n${SSH}`],
    reversal: chainsReversal,
    args: ruleArgs,
    keywords: 'options',
    inspect: lookForRule,
    plan: (args, seen) => planRule(args, seen),
  }),
  insert: defineState({
    doc: 'Adds a rule at the start of a chain or before another, unless the chain has it anywhere.',
    examples: [`allow-ssh:\n  nftables.insert:\n${SSH}`],
    reversal: chainsReversal,
    args: ruleArgs.extend({ position: nft.positionArg }),
    keywords: 'options',
    inspect: lookForRule,
    plan: (args, seen) => planRule(args, seen, args.position),
  }),
  delete: defineState({
    doc: 'Deletes a rule, as often as the chain has it.',
    examples: [`no-ssh:\n  nftables.delete:\n${SSH}`],
    reversal: chainsReversal,
    args: ruleArgs.extend({ position: arg.unsupported('a rule is found by what it says') }),
    keywords: 'options',
    inspect: lookForRule,
    plan(args, { rule, handles, unmet }) {
      const subject = `nftables rule for ${args.name}`;
      if (handles.length === 0) return kept(args, `${subject} already absent for ${args.family} (${rule})`, unmet);
      return changing(args, nft.change(nft.deleteRules(args, args.chain, handles), `Failed to delete ${subject}`), {
        would: `${subject} needs to be deleted for ${args.family} (${rule})`,
        did: `Delete ${subject} ${rule}`,
      });
    },
  }),
  flush: defineState({
    doc: 'Deletes all rules of a chain, or of a table. Policies stay.',
    examples: ['empty-web:\n  nftables.flush:\n    - chain: web'],
    reversal: chainsReversal,
    args: z.object({
      name,
      family,
      ignore_absence: arg.flag.default(false).describe('A missing table or chain is no failure.'),
      table,
      chain: chain.nullish(),
      ...saving,
    }),
    inspect: look,
    plan(args, seen) {
      if (args.chain === null) return refused("'chain' is empty: leave it out to flush the whole table");
      const place = `nftables rules in ${args.table} table ${args.chain ?? ''} chain ${args.family} family`;
      const emptied = args.chain ? [seen.chain] : [...(seen.table?.chains.values() ?? [])];
      if (!emptied.some((one) => one?.rules.length))
        return kept(args, `No ${place}`, seen.unmet ?? (args.ignore_absence ? undefined : seen.missing));
      const words = { would: `${place} need to be flushed`, did: `Flush ${place}` };
      return changing(args, nft.change([nft.flush(args, args.chain)]), words);
    },
  }),
  set_policy: defineState({
    doc: 'Sets the policy of a chain that has a hook.',
    examples: ['no-forwarding:\n  nftables.set_policy:\n    - chain: forward\n    - policy: drop'],
    reversal: chainsReversal,
    args: z.object({ name, table, family, chain, policy: nft.policyArg, ...saving }),
    inspect: look,
    plan(args, seen) {
      const subject = `nftables default policy for chain ${args.chain} on table ${args.table} for ${args.family}`;
      if (seen.chain?.policy === args.policy) return kept(args, `${subject} already set to ${args.policy}`);
      if (seen.chain && !seen.chain.hook) return refused(`The chain ${args.chain} has no hook, and so no policy`);
      return changing(args, nft.change([nft.setPolicy(args, args.chain, args.policy)]), {
        would: `${subject} needs to be set to ${args.policy}`,
        did: `Set ${args.save ? 'and saved ' : ''}default policy for ${args.chain} to ${args.policy} family ${args.family}`,
        unmet: seen.unmet ?? seen.missing,
      });
    },
  }),
};
