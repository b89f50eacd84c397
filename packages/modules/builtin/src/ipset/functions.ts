import { arg, type Context, colonFields, defineFunction, defineStepFunction, perform, queryOrFail } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import * as sets from './sets.ts';

const name = sets.setArg;
const family = sets.familyArg.default('ipv4');
const entry = sets.entryArg.describe('The entry, such as `192.0.2.1` or `192.0.2.1,80`.');

async function existing(context: Context, wanted: string): Promise<sets.IpSet> {
  const set = await sets.readSet(context, wanted);
  if (!set) throw new UserError(`Set ${wanted} does not exist`);
  return set;
}

async function matches({ host }: Context, set: string, given: string): Promise<boolean> {
  const { status, stderr } = await host.commands.query(['ipset', 'test', set, sets.memberOf(given)]);
  if (status !== 0 && !stderr.includes(' is NOT in set ')) throw new UserError(stderr.trim());
  return status === 0;
}

export const functions = {
  version: defineFunction({
    doc: 'The version of ipset.',
    run: async (_, { host }) => (await queryOrFail(host.commands, ['ipset', '--version'])).split(/[ ,]/)[1],
  }),
  new_set: defineStepFunction({
    doc: 'Creates a set.',
    examples: ["salt '*' ipset.new_set blocked hash:net"],
    args: z.object({ name, set_type: sets.typeArg, family, ...sets.createArgs }),
    steps: (args) => [sets.create(args.name, args)],
  }),
  delete_set: defineStepFunction({
    doc: 'Destroys a set.',
    args: z.object({ name, family }),
    steps: (args) => [sets.run('destroy', args.name)],
  }),
  rename_set: defineStepFunction({
    doc: 'Renames a set.',
    args: z.object({ name, new_set: name.describe('Its new name.'), family }),
    steps: (args) => [sets.run('rename', args.name, args.new_set)],
  }),
  flush: defineStepFunction({
    doc: 'Empties a set, or all sets.',
    examples: ["salt '*' ipset.flush blocked"],
    args: z.object({ name: name.optional(), family }),
    steps: (args) => [args.name ? sets.run('flush', args.name) : sets.run('flush')],
  }),
  list_sets: defineFunction({
    doc: 'The name, type and header of each set.',
    examples: ["salt '*' ipset.list_sets"],
    args: z.object({ family }),
    async run(_, { host }) {
      const blocks = (await queryOrFail(host.commands, ['ipset', 'list', '-terse'])).split('\n\n');
      return blocks.filter(Boolean).map((block) => Object.fromEntries(colonFields(block)));
    },
  }),
  check_set: defineFunction({
    doc: 'Whether a set exists.',
    args: z.object({ name, family }),
    run: async (args, context) => (await sets.readSet(context, args.name)) !== undefined,
  }),
  add: defineFunction({
    doc: 'Adds an entry, and returns `Success`.',
    examples: ["salt '*' ipset.add blocked 203.0.113.9"],
    args: z.object({ name, entry, family, ...sets.addArgs }),
    async run(args, context) {
      if ((await existing(context, args.name)).members.has(args.entry))
        return `Warn: Entry ${args.entry} already exists in set ${args.name}`;
      await perform(context, [sets.changeEntries('add', args.name, [sets.withOptions(args.entry, args)])]);
      return 'Success';
    },
  }),
  delete: defineFunction({
    doc: 'Removes an entry, and returns `Success`.',
    examples: ["salt '*' ipset.delete blocked 203.0.113.9"],
    args: z.object({ name, entry, family }),
    run: (args, context) =>
      perform(context, [sets.run('del', args.name, sets.memberOf(args.entry))]).then(() => 'Success'),
  }),
  check: defineFunction({
    doc: 'Whether the set has any of these entries or ranges, or matches any of these addresses.',
    args: z.object({ name, entry: arg.list(sets.entryArg).describe('One entry or several.'), family }),
    async run(args, context) {
      const found = await sets.compare(context, args.name, await existing(context, args.name), args.entry);
      if (found.some(({ hasAll }) => hasAll)) return true;
      for (const one of args.entry) if (!/[-/]/.test(one) && (await matches(context, args.name, one))) return true;
      return false;
    },
  }),
  test: defineFunction({
    doc: 'Whether the set matches an entry.',
    examples: ["salt '*' ipset.test blocked 203.0.113.9"],
    args: z.object({ name, entry, family }),
    run: (args, context) => matches(context, args.name, args.entry),
  }),
};
