import { isIP } from 'node:net';
import { arg, type Context, defineFunction, type EditedLines, lineArg, perform, step, wordArg } from '@saltern/kit';
import * as z from 'zod';
import * as table from './table.ts';

const anyIp = arg.text.describe('The address.');
const ip = anyIp
  .refine((text) => isIP(text) !== 0, 'must be an IP address')
  .meta({ type: 'text', description: 'The address.' });
const alias = wordArg.describe('The name of the host.');

const entriesOf = (context: Context): table.HostEntry[] => [
  ...table.entriesByAddress(table.readHosts(context).lines).values(),
];

async function edit(context: Context, change: (lines: EditedLines) => EditedLines): Promise<true> {
  const file = table.readHosts(context);
  await perform(context, [step.edit(file, change(file.lines))]);
  return true;
}

export const functions = {
  list_hosts: defineFunction({
    doc: 'The names, and any comment, of each address in /etc/hosts.',
    examples: ["salt '*' hosts.list_hosts"],
    run: (_, context) => Object.fromEntries(entriesOf(context).map(({ ip: address, ...rest }) => [address, rest])),
  }),
  get_ip: defineFunction({
    doc: 'The first address of a name, or an empty text.',
    examples: ["salt '*' hosts.get_ip db1"],
    args: z.object({ host: arg.text.describe('The name of the host.') }),
    run: ({ host }, context) => entriesOf(context).find(({ aliases }) => aliases.includes(host))?.ip ?? '',
  }),
  get_alias: defineFunction({
    doc: 'The names of an address.',
    args: z.object({ ip: anyIp }),
    run: (args, context) => table.aliasesOf(table.readHosts(context).lines, args.ip),
  }),
  has_pair: defineFunction({
    doc: 'Whether an address has a name, or all of a list of them.',
    args: z.object({ ip: anyIp, alias: arg.list(arg.text).describe('The names.') }),
    run(args, context) {
      const held = table.aliasesOf(table.readHosts(context).lines, args.ip);
      return args.alias.every((name) => held.includes(name));
    },
  }),
  add_host: defineFunction({
    doc: 'Adds a name to an address.',
    examples: ["salt '*' hosts.add_host 192.0.2.10 db1"],
    args: z.object({ ip, alias }),
    run: (args, context) => edit(context, (lines) => table.withAlias(lines, args.ip, args.alias)),
  }),
  rm_host: defineFunction({
    doc: 'Takes a name off an address.',
    examples: ["salt '*' hosts.rm_host 192.0.2.10 db1"],
    args: z.object({ ip: anyIp, alias }),
    run: (args, context) => edit(context, (lines) => table.withoutAlias(lines, args.ip, args.alias)),
  }),
  set_host: defineFunction({
    doc: 'Gives an address exactly these names.',
    examples: ["salt '*' hosts.set_host 192.0.2.10 'db1.example.com db1'"],
    args: z.object({
      ip,
      alias: table.hostnamesArg.describe('The names. With none, the address is removed.'),
      comment: lineArg.default('').describe('A comment at the end of the line.'),
    }),
    run: (args, context) =>
      edit(context, (lines) => {
        const named = table.withOnlyAliases(lines, args.ip, args.alias);
        return args.comment ? table.withComment(named, args.ip, args.comment) : named;
      }),
  }),
  set_comment: defineFunction({
    doc: "Sets the comment at the end of an address's line.",
    args: z.object({ ip, comment: lineArg.describe('The comment.') }),
    run: (args, context) => edit(context, (lines) => table.withComment(lines, args.ip, args.comment)),
  }),
};
