import { arg, defineFunction } from '@saltern/kit';
import {
  firstAddress,
  formatIp,
  formatNetwork,
  type IpNetwork,
  ipBits,
  kindTest,
  lastAddress,
  netmaskOf,
  networkContains,
  parseIp,
  parseNetwork,
} from '@saltern/text';
import { UserError } from '@saltern/values';
import * as z from 'zod';

export const cidrArgument = arg.text.describe('The network, as in `10.0.0.0/8`.');
const addressArgument = arg.text.describe('The IPv4 or IPv6 address.');

export function requireNetwork(text: string): IpNetwork {
  const network = parseNetwork(text);
  if (network === undefined) throw new UserError(`'${text}' does not appear to be an IPv4 or IPv6 network`);
  return network;
}

/** An address, as a network of one. */
export function requireAddress(text: string): IpNetwork {
  const address = parseIp(text);
  if (address === undefined) throw new UserError(`'${text}' does not appear to be an IPv4 or IPv6 address`);
  return { address, prefix: ipBits(address.version) };
}

export const isWithin = (network: IpNetwork, address: string): boolean =>
  networkContains(network, requireAddress(address).address);

export const isOfKind = (kind: string, address: string): boolean => kindTest(kind)(requireAddress(address));

function hexOf(text: string): string {
  const { address, prefix } = requireAddress(text);
  return address.value.toString(16).padStart(prefix / 4, '0');
}

const ofAddress = (doc: string, answer: (address: string) => string | boolean) =>
  defineFunction({ doc, args: z.object({ ip_addr: addressArgument }), run: ({ ip_addr }) => answer(ip_addr) });

/** These ask nothing of the machine. */
export const functions = {
  ip_in_subnet: defineFunction({
    doc: 'Whether an address lies in a network.',
    examples: ["salt '*' network.ip_in_subnet 10.1.2.3 10.0.0.0/8"],
    args: z.object({ ip_addr: addressArgument, cidr: cidrArgument }),
    run: ({ ip_addr, cidr }) => isWithin(requireNetwork(cidr), ip_addr),
  }),
  convert_cidr: defineFunction({
    doc: 'The `network`, `netmask` and `broadcast` addresses of a network.',
    args: z.object({ cidr: cidrArgument }),
    run({ cidr }) {
      const network = requireNetwork(cidr);
      const [first, mask, last] = [firstAddress(network), netmaskOf(network), lastAddress(network)].map(formatIp);
      return { network: first, netmask: mask, broadcast: last };
    },
  }),
  calc_net: defineFunction({
    doc: 'The network that an address lies in.',
    examples: ["salt '*' network.calc_net 10.1.2.3 255.255.255.0"],
    args: z.object({
      ip_addr: arg.text.describe('The address, with its prefix length unless `netmask` is given.'),
      netmask: arg.text.optional().describe('The mask, or the prefix length.'),
    }),
    run: ({ ip_addr, netmask }) => formatNetwork(requireNetwork(netmask ? `${ip_addr}/${netmask}` : ip_addr)),
  }),
  is_private: ofAddress('Whether an address is not for the open internet.', (text) => isOfKind('private', text)),
  is_loopback: ofAddress('Whether an address is a loopback one.', (text) => isOfKind('loopback', text)),
  reverse_ip: ofAddress('The name under which DNS has the PTR record of an address.', (text) =>
    hexOf(text).length === 8
      ? `${text.split('.').reverse().join('.')}.in-addr.arpa`
      : `${[...hexOf(text)].reverse().join('.')}.ip6.arpa`,
  ),
  iphexval: defineFunction({
    doc: 'An address in hex, as PXE names its files.',
    args: z.object({ ip: addressArgument }),
    run: ({ ip }) => hexOf(ip).toUpperCase(),
  }),
};
