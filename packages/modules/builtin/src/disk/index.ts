import {
  arg,
  type Context,
  complaintOf,
  defineFunction,
  linesOf,
  operand,
  queryOrFail,
  readMounts,
} from '@saltern/kit';
import { type Mapping, mapping, UserError } from '@saltern/values';
import * as z from 'zod';

const NOTHING_FOUND = 2;
/** Both the device and the mount point may hold spaces, so the figures between them anchor the line. */
const DF_LINE = /^(.*?)\s+([\d-]+)\s+([\d-]+)\s+([\d-]+)\s+(\d+%|-)\s+(\/.*)$/;
const SPACE_COLUMNS = ['filesystem', '1K-blocks', 'used', 'available', 'capacity'];

const dfFlags = arg.text
  .pipe(z.string().regex(/^[al]*$/, 'may hold only the letters a and l'))
  .default('')
  .describe('`a` adds file systems that have no size, and `l` leaves out remote ones.');

async function df(flags: string, columns: readonly string[], { host }: Context): Promise<Map<string, Mapping>> {
  const result = await host.commands.query(['df', `-Pk${flags}`]);
  // One mount that it may not enter fails `df`, which still lists the others.
  if (result.stdout === '') throw new UserError(`df failed: ${complaintOf(result)}`);
  const rows = new Map<string, Mapping>();
  for (const line of linesOf(result.stdout)) {
    const [, ...fields] = DF_LINE.exec(line) ?? [];
    if (fields[5]) rows.set(fields[5], new Map(columns.map((name, at) => [name, fields[at] as string])));
  }
  return rows;
}

async function blkid(argv: readonly string[], { host }: Context): Promise<Map<string, Mapping>> {
  const listing = await queryOrFail(host.commands, ['blkid', ...argv], { allow: [NOTHING_FOUND] });
  return new Map(
    linesOf(listing).map((line) => {
      const tags = Array.from(line.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g), ([, name, value]) => [name, value]);
      return [line.slice(0, line.indexOf(': ')), mapping(Object.fromEntries(tags))];
    }),
  );
}

export const functions = {
  usage: defineFunction({
    doc: 'The space of each mounted file system in KiB, as text, by mount point.',
    examples: ["salt '*' disk.usage"],
    args: z.object({ args: dfFlags }),
    run: ({ args }, context) => df(args, SPACE_COLUMNS, context),
  }),
  inodeusage: defineFunction({
    doc: 'The inodes of each mounted file system, as text, by mount point.',
    examples: ["salt '*' disk.inodeusage"],
    args: z.object({ args: dfFlags }),
    run: ({ args }, context) => df(`i${args}`, ['filesystem', 'inodes', 'used', 'free', 'use'], context),
  }),
  percent: defineFunction({
    doc: 'How full each file system is, as in `42%`.',
    examples: ["salt '*' disk.percent /var"],
    args: z.object({ args: arg.text.optional().describe('Return just the figure of this mount point.') }),
    async run({ args }, context) {
      const usage = await df('', SPACE_COLUMNS, context);
      const shares = new Map(Array.from(usage, ([path, row]) => [path, row.get('capacity') ?? '']));
      return args === undefined ? shares : (shares.get(args) ?? {});
    },
  }),
  blkid: defineFunction({
    doc: 'The labels, UUIDs and types of block devices.',
    examples: ["salt '*' disk.blkid token=TYPE=xfs"],
    args: z.object({
      device: arg.text.optional().describe('Only this device.'),
      token: arg.text.optional().describe('Only devices with this tag, as in `TYPE=ext4`.'),
    }),
    run: ({ device, token }, context) =>
      blkid([...(token ? ['-t', token] : []), ...(device ? [operand(device)] : [])], context),
  }),
  fstype: defineFunction({
    doc: 'The type of the file system on a device, or empty text.',
    args: z.object({ device: arg.text.describe('The device.') }),
    async run({ device }, context) {
      const mounted = readMounts(context.host.files).find((mount) => mount.device === device);
      return mounted?.fstype ?? (await blkid([operand(device)], context)).get(device)?.get('TYPE') ?? '';
    },
  }),
};
