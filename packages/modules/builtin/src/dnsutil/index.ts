import { arg, defineFunction, type FunctionDefinition } from '@saltern/kit';
import { parseNetwork } from '@saltern/text';
import { str, type Value } from '@saltern/values';
import * as z from 'zod';
import { functions as dig, host, nameserver, recordsOrNone } from '../dig/index.ts';

const addresses = (family: 4 | 6, fromServer: FunctionDefinition) =>
  defineFunction({
    doc: `A name's IPv${family} addresses. Without a name server the machine resolves it, by \`/etc/hosts\` too.`,
    args: z.object({ host, nameserver }),
    async run(args, context) {
      if (args.nameserver) return fromServer.run(args, context);
      return [...new Set(await recordsOrNone(context, () => context.host.network.lookUp(args.host, family)))];
    },
  });

/** The first serial of today, as YYYYMMDD01. */
function firstSerialOfToday(): number {
  const now = new Date();
  return ((now.getFullYear() * 100 + now.getMonth() + 1) * 100 + now.getDate()) * 100 + 1;
}

const serial = defineFunction({
  doc: "A zone's serial number, which is kept in the grain `dnsserial_ZONE`; today's first if there is none.",
  examples: ['salt ns1 dnsutil.serial example.com update=True'],
  args: z.object({
    zone: arg.text.default('').describe('The name of the zone.'),
    update: arg.flag.default(false).describe("Store and return the next serial: one more, and at least today's first."),
  }),
  async run({ zone, update }, context) {
    const grain = zone ? `dnsserial_${zone}` : 'dnsserial';
    if (update) {
      await context.changeGrains((grains) => {
        const next = Math.max((Number(str(grains.get(grain) ?? 0)) || 0) + 1, firstSerialOfToday());
        return new Map<Value, Value>([[grain, String(next)]]);
      });
    }
    return str((await context.grains()).get(grain) ?? firstSerialOfToday());
  },
});

export const functions = {
  A: { ...addresses(4, dig.A), examples: ['salt ns1 dnsutil.A db1.example.com'] },
  AAAA: addresses(6, dig.AAAA),
  NS: dig.NS,
  MX: dig.MX,
  SPF: dig.SPF,
  check_ip: defineFunction({
    doc: dig.check_ip.doc,
    args: z.object({ ip_addr: arg.text.describe('The text.') }),
    run: ({ ip_addr }) => parseNetwork(ip_addr) !== undefined,
  }),
  serial,
};
