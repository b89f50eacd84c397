import { arg, complaintOf, defineFunction, linesOf, type ReadOnlyHost } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { isPlaceholder, parseRecords } from './records.ts';

const clean = arg.flag.default(true).describe('Leave out placeholders such as `To Be Filled By O.E.M.`.');

/** Nothing where the machine has no table, as in a container. dmidecode then exits with 0 or 1, and with 2 if misused. */
async function decode({ commands }: ReadOnlyHost, options: string[]): Promise<string> {
  const result = await commands.query(['dmidecode', ...options]);
  if (result.status !== 0 && result.status !== 1) throw new UserError(`dmidecode failed: ${complaintOf(result)}`);
  return result.status === 0 ? result.stdout : '';
}

export const functions = {
  get: defineFunction({
    doc: "One value of the firmware's table of the hardware, or None.",
    examples: ["salt '*' smbios.get system-serial-number"],
    args: z.object({ string: arg.text.describe('A keyword of `dmidecode --string`.'), clean }),
    async run(args, { host }) {
      const lines = linesOf(await decode(host, [`--string=${args.string}`])).filter((line) => !line.startsWith('#'));
      const value = lines.join('\n').trim();
      return args.clean && isPlaceholder(args.string, value) ? null : value;
    },
  }),
  records: defineFunction({
    doc: "The records of the firmware's table of the hardware.",
    examples: ["salt '*' smbios.records 17 fields='[size, locator]'"],
    args: z.object({
      rec_type: arg.text.optional().describe('Only those of this type, as `dmidecode --type` takes it.'),
      fields: arg.list(arg.text).optional().describe('Only these fields.'),
      clean,
    }),
    run: async (args, { host }) =>
      parseRecords(await decode(host, args.rec_type === undefined ? [] : [`--type=${args.rec_type}`]), args),
  }),
};
