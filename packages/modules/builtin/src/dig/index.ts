import { arg, type Context, type DnsResolver, defineFunction } from '@saltern/kit';
import { parseIp, parseNetwork } from '@saltern/text';
import { errorCode, messageOf } from '@saltern/values';
import * as z from 'zod';

const TIMEOUT_MS = 5000;
/** RFC 7208 allows an SPF record this many further look-ups. */
const MOST_SPF_LOOKUPS = 10;

export const host = arg.text.describe('The name to look up.');
const domain = arg.text.describe('The domain.');
export const nameserver = arg.text
  .optional()
  .describe("The server to ask, as a name, an address or `address:port`; else the machine's own.");

/** A name without such records gives an empty list, and so does a server that fails, with a warning. */
export async function recordsOrNone<T>({ log }: Context, ask: () => Promise<T[]>): Promise<T[]> {
  try {
    return await ask();
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    if (code !== 'ENODATA' && code !== 'ENOTFOUND') log.warn(`DNS look-up failed: ${messageOf(error)}`);
    return [];
  }
}

function query<T>(context: Context, server: string | undefined, ask: (resolver: DnsResolver) => Promise<T[]>) {
  return recordsOrNone(context, async () => {
    const { network } = context.host;
    const [address] = !server || server.includes(':') || parseIp(server) ? [server] : await network.lookUp(server);
    return ask(await network.resolver({ timeoutMs: TIMEOUT_MS, tries: 2, server: address }));
  });
}

const absolute = (name: string): string => `${name}.`;

const addressesOf = (context: Context, name: string, server?: string): Promise<string[]> =>
  query(context, server, (resolver) => resolver.resolve4(name));

const records = (doc: string, ask: (resolver: DnsResolver, name: string) => Promise<string[]>) =>
  defineFunction({
    doc,
    args: z.object({ host, nameserver }),
    run: (args, context) => query(context, args.nameserver, (resolver) => ask(resolver, args.host)),
  });

const NS = defineFunction({
  doc: "The addresses of a domain's name servers.",
  examples: ['salt web1 dig.NS example.com resolve=False'],
  args: z.object({ domain, resolve: arg.flag.default(true).describe('False gives their names.'), nameserver }),
  async run(args, context) {
    const names = await query(context, args.nameserver, (resolver) => resolver.resolveNs(args.domain));
    if (!args.resolve) return names.map(absolute);
    return (await Promise.all(names.map((name) => addressesOf(context, name, args.nameserver)))).flat();
  },
});

const MX = defineFunction({
  doc: "A domain's mail servers, each as a list of its priority and its name.",
  examples: ['salt web1 dig.MX example.com'],
  args: z.object({ domain, resolve: arg.flag.default(false).describe('Give an address for each name.'), nameserver }),
  async run(args, context) {
    const servers = await query(context, args.nameserver, (resolver) => resolver.resolveMx(args.domain));
    const describe = async (name: string): Promise<string | null> =>
      args.resolve ? ((await addressesOf(context, name, args.nameserver))[0] ?? null) : absolute(name);
    return Promise.all(servers.map(async ({ priority, exchange }) => [String(priority), await describe(exchange)]));
  },
});

const SPF = defineFunction({
  doc: "The addresses and networks that a domain's SPF record names, with those of the records that it includes.",
  examples: ['salt web1 dig.SPF example.com'],
  args: z.object({
    domain,
    record: z
      .enum(['SPF', 'TXT'])
      .default('SPF')
      .describe('Either reads the TXT record, which has replaced the other.'),
    nameserver,
  }),
  async run(args, context) {
    let lookups = 0;
    const networksOf = async (name: string): Promise<string[]> => {
      if (lookups++ > MOST_SPF_LOOKUPS) return [];
      const texts = await query(context, args.nameserver, (resolver) => resolver.resolveTxt(name));
      const policy = texts.map((chunks) => chunks.join('')).find((text) => text.startsWith('v=spf1')) ?? '';
      const networks: string[] = [];
      for (const [, mechanism, value = ''] of policy.matchAll(/ [+~]?(ip[46]:|include:|redirect=)(\S+)/g)) {
        if (!mechanism?.startsWith('ip')) networks.push(...(await networksOf(value)));
        else if (parseNetwork(value)) networks.push(value);
      }
      return networks;
    };
    return networksOf(args.domain);
  },
});

const A = {
  ...records("A name's IPv4 addresses.", (resolver, name) => resolver.resolve4(name)),
  examples: ['salt web1 dig.A example.com'],
};
const AAAA = records("A name's IPv6 addresses.", (resolver, name) => resolver.resolve6(name));

export const functions = {
  A,
  AAAA,
  NS,
  MX,
  SPF,
  TXT: records("A name's TXT records, each in quotes.", async (resolver, name) =>
    (await resolver.resolveTxt(name)).map((chunks) => chunks.map((chunk) => JSON.stringify(chunk)).join(' ')),
  ),
  a: A,
  aaaa: AAAA,
  ns: NS,
  mx: MX,
  spf: SPF,
  check_ip: defineFunction({
    doc: 'Whether a text is an IP address, with or without a prefix length.',
    args: z.object({ addr: arg.text.describe('The text.') }),
    run: ({ addr }) => parseNetwork(addr) !== undefined,
  }),
};
