import {
  addressesOf,
  arg,
  type Context,
  defineFunction,
  type InterfaceAddress,
  type NetworkInterface,
  readInterfaces,
  sortedAddresses,
} from '@saltern/kit';
import { firstAddress, formatIp, formatNetwork, type IpNetwork, netmaskOf, networkSize } from '@saltern/text';
import { compareText, integer, type Loose, type LooseRecord, mapping } from '@saltern/values';
import * as z from 'zod';
import { cidrArgument, isOfKind, isWithin, requireNetwork } from './arithmetic.ts';

const selection = {
  interface: arg.list(arg.text).optional().describe('Only these interfaces, as a list or with commas between them.'),
  include_loopback: arg.flag.default(false).describe('Also loopback addresses.'),
};
const withinCidr = cidrArgument.optional().describe('Only addresses in this network.');

type Selection = z.output<z.ZodObject<typeof selection>>;

const networkOf = ({ address, prefix }: InterfaceAddress): IpNetwork => requireNetwork(`${address}/${prefix}`);

async function selected(version: 4 | 6, args: Selection, { host }: Context): Promise<InterfaceAddress[]> {
  const names = args.interface?.flatMap((name) => name.split(','));
  const interfaces = (await readInterfaces(host)).filter(({ name }) => names?.includes(name) ?? true);
  return addressesOf(interfaces, version).filter(
    ({ address }) => args.include_loopback || !isOfKind('loopback', address),
  );
}

function described(entry: InterfaceAddress): LooseRecord {
  const { version, address, prefix, label, broadcast = null, scope } = entry;
  if (version === 6) return { address, prefixlen: String(prefix), scope };
  return { address, netmask: formatIp(netmaskOf(networkOf(entry))), broadcast, label };
}

function describeInterface({ up, hwaddr, addresses }: NetworkInterface): LooseRecord {
  const group = (entries: LooseRecord[]): LooseRecord[] | undefined => (entries.length > 0 ? entries : undefined);
  const primary = (version: 4 | 6) => addresses.filter((entry) => entry.version === version && !entry.secondary);
  return {
    up,
    hwaddr,
    inet: group(primary(4).map(described)),
    secondary: group(
      addresses.filter(({ secondary }) => secondary).map((entry) => ({ type: 'inet', ...described(entry) })),
    ),
    inet6: group(primary(6).map(described)),
  };
}

const ofInterface = (doc: string, answer: (found: NetworkInterface) => Loose) =>
  defineFunction({
    doc: `${doc} For an unknown interface, text that lists the known ones.`,
    args: z.object({ iface: arg.text.describe('The interface.') }),
    async run({ iface }, { host }) {
      const interfaces = await readInterfaces(host);
      const found = interfaces.find(({ name }) => name === iface);
      const known = interfaces.map(({ name }) => name).join('", "');
      return found ? answer(found) : `Interface "${iface}" not in available interfaces: "${known}"`;
    },
  });

async function addressList(version: 4 | 6, args: Selection & { cidr?: string }, context: Context): Promise<string[]> {
  const network = args.cidr === undefined ? undefined : requireNetwork(args.cidr);
  const addresses = (await selected(version, args, context)).map(({ address }) => address);
  return sortedAddresses(addresses.filter((address) => !network || isWithin(network, address)));
}

const ipAddrs = defineFunction({
  doc: "The machine's IPv4 addresses.",
  examples: ["salt '*' network.ip_addrs cidr=10.0.0.0/8"],
  args: z.object({
    ...selection,
    cidr: withinCidr,
    type: z
      .enum(['public', 'private'], 'must be public or private')
      .optional()
      .describe('Only addresses of this kind.'),
  }),
  run: async (args, context) =>
    (await addressList(4, args, context)).filter(
      (address) => args.type === undefined || isOfKind('private', address) === (args.type === 'private'),
    ),
});

const ipAddrs6 = defineFunction({
  doc: "The machine's IPv6 addresses.",
  examples: ["salt '*' network.ip_addrs6"],
  args: z.object({ ...selection, cidr: withinCidr }),
  run: (args, context) => addressList(6, args, context),
});

async function networksOf(version: 4 | 6, args: Selection, context: Context): Promise<[string, IpNetwork][]> {
  const networks = (await selected(version, args, context)).map(networkOf);
  const byName = new Map(networks.map((network) => [formatNetwork(network), network]));
  return [...byName].sort(([a], [b]) => compareText(a, b));
}

const subnets = (version: 4 | 6) =>
  defineFunction({
    doc: `The IPv${version} networks that the machine is on.`,
    args: z.object({ interfaces: selection.interface }),
    run: async ({ interfaces }, context) =>
      (await networksOf(version, { interface: interfaces, include_loopback: false }, context)).map(([name]) => name),
  });

const networkDetails = (network: IpNetwork): LooseRecord => ({
  address: formatIp(firstAddress(network)),
  netmask: formatIp(netmaskOf(network)),
  num_addresses: integer(networkSize(network)),
  prefixlen: network.prefix,
});

const ipNetworks = (version: 4 | 6) =>
  defineFunction({
    doc: `The IPv${version} networks that the machine is on.`,
    args: z.object({ ...selection, verbose: arg.flag.default(false).describe('With the mask and size of each.') }),
    async run(args, context) {
      const networks = await networksOf(version, args, context);
      if (!args.verbose) return networks.map(([name]) => name);
      return Object.fromEntries(networks.map(([name, network]) => [name, networkDetails(network)]));
    },
  });

const hwAddr = {
  ...ofInterface('The hardware address of an interface.', ({ hwaddr }) => hwaddr),
  examples: ["salt '*' network.hw_addr eth0"],
};

export const functions = {
  interfaces: defineFunction({
    doc: 'Each interface with its state, its hardware address and its IP addresses.',
    examples: ["salt '*' network.interfaces"],
    run: async (_args, { host }) =>
      new Map((await readInterfaces(host)).map((one) => [one.name, mapping(describeInterface(one))])),
  }),
  interface: ofInterface(
    'The IPv4 addresses of an interface, with their masks.',
    (found) => describeInterface(found).inet ?? false,
  ),
  interface_ip: {
    ...ofInterface('The first IPv4 address of an interface.', (found) => addressesOf([found], 4)[0]?.address ?? ''),
    examples: ["salt '*' network.interface_ip eth0"],
  },
  hw_addr: hwAddr,
  hwaddr: hwAddr,
  ip_addrs: ipAddrs,
  ipaddrs: ipAddrs,
  ip_addrs6: ipAddrs6,
  ipaddrs6: ipAddrs6,
  subnets: subnets(4),
  subnets6: subnets(6),
  ip_networks: ipNetworks(4),
  ip_networks6: ipNetworks(6),
  in_subnet: defineFunction({
    doc: 'Whether the machine has an address, other than a loopback one, in a network.',
    examples: ["salt '*' network.in_subnet 10.0.0.0/8"],
    args: z.object({ cidr: cidrArgument }),
    run: async ({ cidr }, context) =>
      (await addressList(requireNetwork(cidr).address.version, { cidr, include_loopback: false }, context)).length > 0,
  }),
  ifacestartswith: defineFunction({
    doc: 'The interfaces that have an IPv4 address which starts with some text.',
    args: z.object({ cidr: arg.text.describe('The start, as in `10.0.`.') }),
    run: async ({ cidr }, { host }) =>
      (await readInterfaces(host))
        .filter((one) => addressesOf([one], 4).some(({ address }) => address.startsWith(cidr)))
        .map(({ name }) => name),
  }),
};
