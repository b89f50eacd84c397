import { arg, defineResource, defineState, planned, type ReadContext, settled } from '@saltern/kit';
import * as z from 'zod';
import { missingProgram } from '../missing-program.ts';
import { setReversal } from './reversal.ts';
import * as sets from './sets.ts';

const family = sets.familyArg.default('ipv4');
const changed = (name: string) => ({ changes: { locale: name }, preview: {} });
const ofSet = setReversal(({ name }: { name: string }) => name);
const ofEntries = setReversal(({ set_name }: { set_name: string }) => set_name);

async function look(name: string, context: ReadContext): Promise<{ set?: sets.IpSet; unmet?: string }> {
  const unmet = missingProgram(context.host, 'ipset');
  if (unmet) return { unmet };
  return { set: await sets.readSet(context, name) };
}

const { present: set_present, absent: set_absent } = defineResource({
  noun: 'Set',
  docs: {
    present: 'Creates a set. The options of one that exists are left as they are.',
    absent: 'Destroys a set. One that a rule uses stays, with all its entries.',
  },
  examples: ['blocked:\n  ipset.set_present:\n    - set_type: hash:net', 'blocked:\n  ipset.set_absent: []'],
  identity: { name: sets.setArg },
  attributes: { set_type: sets.typeArg, family: sets.familyArg.optional() },
  options: sets.createArgs,
  removalOptions: { family },
  fixed: ['set_type', 'family'],
  reversal: ofSet,
  from: ({ name }, context) => look(name, context),
  read: (_, { set }) => set,
  matches: { family: (wanted, found) => !found.family || found.family.at(-1) === wanted.family?.at(-1) },
  create: (wanted) => [sets.create(wanted.name, wanted)],
  remove: ({ name }) => [sets.run('destroy', name)],
  wording: {
    kept: (args) => `ipset set ${args.name} already exists for ${args.family ?? 'ipv4'}`,
    created: (args, { unmet }) => ({
      would: `ipset set ${args.name} would be added for ${args.family ?? 'ipv4'}`,
      did: `ipset set ${args.name} created successfully for ${args.family ?? 'ipv4'}`,
      ...changed(args.name),
      unmet,
    }),
    removed: (args) => ({
      would: `ipset set ${args.name} for ${args.family} would be removed`,
      did: `ipset set ${args.name} deleted successfully for family ${args.family}`,
      ...changed(args.name),
    }),
    missing: (args, { unmet }) => ({
      ...settled(`ipset set ${args.name} for ${args.family} is already absent`),
      unmet,
    }),
  },
});

const entryArgs = {
  name: arg.text.describe('Only a label.'),
  entry: arg.list(sets.entryArg).default([]).describe('One entry or several, each with any options of its own.'),
};
const placeArgs = { family, set_name: sets.setArg, ...sets.addArgs };
const NO_ENTRY = { ...settled('ipset entry must be specified'), fails: true };

async function lookAtEntries(name: string, entries: readonly string[], context: ReadContext) {
  const { set, unmet } = await look(name, context);
  const none = entries.map((entry) => ({ entry, hasAll: false, hasAny: false }));
  return { set, unmet, entries: set ? await sets.compare(context, name, set, entries) : none };
}

const present = defineState({
  doc:
    'Adds entries to a set.\n\n' +
    'Entries are first tried in an empty network namespace, so a bad one fails the state before any is ' +
    'added. Host names cannot be looked up there, so give addresses.\n\n' +
    'An entry is added even if a wider network in the set holds it. The comment and the timeout of an ' +
    'entry that exists are left as they are.',
  examples: ['spammers:\n  ipset.present:\n    - set_name: blocked\n    - entry: [198.51.100.0/24, 203.0.113.9]'],
  reversal: ofEntries,
  args: z.object({ ...entryArgs, ...placeArgs }),
  inspect: (args, context) =>
    lookAtEntries(
      args.set_name,
      args.entry.map((entry) => sets.withOptions(entry, args)),
      context,
    ),
  plan(args, { set, entries, unmet = set ? undefined : `Set ${args.set_name} does not exist` }) {
    if (entries.length === 0) return NO_ENTRY;
    const comment = (verb: string, shown: (entry: string) => string): string =>
      entries
        .map(({ entry, hasAll }) =>
          hasAll
            ? `entry for ${sets.memberOf(entry)} already in set ${args.set_name} for ${args.family}\n`
            : `entry ${shown(entry)} ${verb} to set ${args.set_name} for family ${args.family}\n`,
        )
        .join('');
    const words = { would: comment('would be added', sets.memberOf), did: comment('added', String), unmet };
    const due = entries.flatMap(({ entry, hasAll }) => (hasAll ? [] : entry));
    if (due.length === 0) return settled(words.did);
    return planned([sets.changeEntries('add', args.set_name, due)], { ...words, ...changed(args.name) });
  },
});

const absent = defineState({
  doc: 'Removes entries from a set. A wider network that holds one of them stays.',
  examples: ['pardoned:\n  ipset.absent:\n    - set_name: blocked\n    - entry: 203.0.113.9'],
  reversal: ofEntries,
  args: z.object({ ...entryArgs, entries: entryArgs.entry.describe('More of them.'), ...placeArgs }),
  inspect: (args, context) =>
    lookAtEntries(args.set_name, [...args.entry, ...args.entries].map(sets.memberOf), context),
  plan(args, { entries, unmet }) {
    if (entries.length === 0) return NO_ENTRY;
    const place = `set ${args.set_name} for ${args.family}\n`;
    const comment = (verb: string): string =>
      entries
        .map(({ entry, hasAny }) =>
          hasAny ? `ipset entry ${entry} ${verb} from ${place}` : `ipset entry for ${entry} not present in ${place}`,
        )
        .join('');
    const words = { would: comment('would be removed'), did: comment('removed'), unmet };
    const due = entries.flatMap(({ entry, hasAny }) => (hasAny ? entry : []));
    if (due.length === 0) return { steps: [], ...words };
    return planned([sets.changeEntries('del', args.set_name, due)], { ...words, ...changed(args.name) });
  },
});

const flush = defineState({
  doc: 'Removes all entries from a set.',
  examples: ['blocked:\n  ipset.flush: []'],
  reversal: ofSet,
  args: z.object({ name: sets.setArg, family }),
  inspect: ({ name }, context) => look(name, context),
  plan({ name, family: given }, { set, unmet = set ? undefined : `ipset set ${name} does not exist for ${given}` }) {
    if (set?.members.size === 0) return settled(`ipset set ${name} for ${given} is already empty`);
    return planned([sets.run('flush', name)], {
      would: `ipset entries in set ${name} for ${given} would be flushed`,
      did: `Flushed ipset entries from set ${name} for ${given}`,
      ...changed(name),
      unmet,
    });
  },
});

export const states = { set_present, set_absent, present, absent, flush };
