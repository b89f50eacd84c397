import { isIP } from 'node:net';
import {
  arg,
  defineState,
  type EditedLines,
  lineArg,
  type Plan,
  planned,
  type ReadContext,
  refused,
  type Step,
  settled,
  step,
  type TextFile,
  wordArg,
} from '@saltern/kit';
import * as z from 'zod';
import * as table from '../hosts/table.ts';

const pairArgs = z.object({
  name: wordArg.describe('The name of the host.'),
  ip: arg.list(arg.text).describe('Its address, or a list of them.'),
});

const presentArgs = pairArgs.extend({
  comment: lineArg.default('').describe('A comment at the end of the line.'),
  clean: arg.flag.default(false).describe('Take the name off every other address.'),
});

const inspect = (_: unknown, context: ReadContext): TextFile => table.readHosts(context);

function planPresent(args: z.output<typeof presentArgs>, file: TextFile): Plan<Step> {
  const [{ name, clean }, comment, addresses] = [args, args.comment.trim(), [...new Set(args.ip)]];
  const invalid = addresses.filter((ip) => !isIP(ip));
  if (invalid.length > 0) return refused(invalid.map((ip) => `Invalid IP Address for ${name} (${ip})`).join('\n'));
  const entries = table.entriesByAddress(file.lines);
  const holders = [...entries.values()].filter(({ aliases }) => aliases.includes(name)).map(({ ip }) => ip);
  const toAdd = addresses.filter((ip) => !holders.includes(ip));
  const toComment = comment ? addresses.filter((ip) => entries.get(ip)?.comment !== comment) : [];
  const others = holders.filter((ip) => !addresses.includes(ip));
  const toRemove = clean ? others : [];

  let lines: EditedLines = file.lines;
  for (const ip of toAdd) lines = table.withAlias(lines, ip, name);
  for (const ip of toComment) lines = table.withComment(lines, ip, comment);
  for (const ip of toRemove) lines = table.withoutAlias(lines, ip, name);

  const byAddress = (ips: string[], text: string) =>
    ips.length > 0 ? Object.fromEntries(ips.map((ip) => [ip, [text]])) : undefined;
  const changes = {
    added: byAddress(toAdd, name),
    comment_added: byAddress(toComment, comment),
    removed: byAddress(toRemove, name),
  };
  const settledIps = addresses.filter((ip) => !toAdd.includes(ip) && !toComment.includes(ip));
  const notes = [
    ...settledIps.map((ip) => Array<string>(2).fill(`Host ${name} (${ip}) already present`)),
    ...toAdd.map((ip) => [`Host ${name} (${ip}) would be added`, `Added host ${name} (${ip})`]),
    ...toComment.map((ip) => [
      `Comment for ${ip} (${comment}) would be added`,
      `Set comment for host ${ip} (${comment})`,
    ]),
    ...toRemove.map((ip) => [`Host ${name} (${ip}) would be removed`, `Removed host ${name} (${ip})`]),
  ];
  return {
    steps: lines === file.lines ? [] : [{ ...step.edit(file, lines), changes }],
    would: notes.map(([would]) => would).join('\n'),
    did: notes.map(([, did]) => did).join('\n'),
    warnings: clean
      ? []
      : others.map((ip) => `Host ${name} is also present for ${ip}. Add that to 'ip', or set 'clean' to remove it.`),
  };
}

export const states = {
  present: defineState({
    doc:
      'Gives a host name these addresses in /etc/hosts.\n\n' +
      "An invalid address fails the state before anything is written. The minion's setting `hosts.file` " +
      'names another file.',
    examples: ['db1:\n  host.present:\n    - ip: 192.0.2.10'],
    undoable: 'yes',
    args: presentArgs,
    inspect,
    plan: planPresent,
  }),
  absent: defineState({
    doc: 'Takes a host name off these addresses in /etc/hosts.',
    examples: ['db1:\n  host.absent:\n    - ip: 192.0.2.10'],
    undoable: 'yes',
    args: pairArgs,
    inspect,
    plan({ name, ip: addresses }, file) {
      const held = addresses.filter((ip) => table.aliasesOf(file.lines, ip).includes(name));
      const lines = held.reduce<EditedLines>((kept, ip) => table.withoutAlias(kept, ip, name), file.lines);
      const describe = (removal: (host: string) => string): string =>
        addresses
          .map((ip) => (held.includes(ip) ? removal(`${name} (${ip})`) : `Host ${name} (${ip}) already absent`))
          .join('\n');
      return {
        steps: held.length > 0 ? [{ ...step.edit(file, lines), changes: { host: name }, preview: {} }] : [],
        would: describe((host) => `Host ${host} needs to be removed`),
        did: describe((host) => `Removed host ${host}`),
      };
    },
  }),
  only: defineState({
    doc: 'Gives an address exactly these names in /etc/hosts.',
    examples: ['127.0.1.1:\n  host.only:\n    - hostnames: [web1.example.com, web1]'],
    undoable: 'yes',
    args: z.object({
      name: arg.text.describe('The address.'),
      hostnames: table.hostnamesArg.describe('Its names, in order. With none, the address is removed.'),
    }),
    inspect,
    plan({ name, hostnames }, file) {
      if (!isIP(name)) return refused(`Invalid IP Address (${name})`);
      const [old, wanted] = [table.aliasesOf(file.lines, name).join(' '), hostnames.join(' ')];
      if (old === wanted) return settled(`IP address ${name} already set to "${wanted}"`);
      return planned([step.edit(file, table.withOnlyAliases(file.lines, name, hostnames))], {
        would: `Would change ${name} from "${old}" to "${wanted}"`,
        did: `successfully changed ${name} from "${old}" to "${wanted}"`,
        changes: { [name]: { old, new: wanted } },
        preview: {},
      });
    },
  }),
};
