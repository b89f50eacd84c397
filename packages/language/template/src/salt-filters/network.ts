import {
  firstAddress,
  formatIp,
  type IpNetwork,
  type IpVersion,
  kindTest,
  networkContains,
  networkSize,
  parseIp,
  parseNetwork,
} from '@saltern/text';
import { integer, isTruthy, repr, UserError, type Value } from '@saltern/values';
import { defineFilter, type FilterDefinition, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { checkGenerated, itemsOf, textOf, wholeOf } from './operands.ts';

interface Found {
  readonly network: IpNetwork;
  readonly written: string;
}

/** Reads a value as an address or a network, if it is of that version and of all the kinds in `options`. */
function selector(options: Value, version?: number): (value: Value) => Found | undefined {
  const names = typeof options === 'string' ? options.split(',').filter(Boolean) : itemsOf(options ?? []);
  const tests = names.map((name) => kindTest(textOf(name)));
  return (written) => {
    if (typeof written !== 'string') return undefined;
    const network = parseNetwork(written);
    if (!network || (version !== undefined && network.address.version !== version)) return undefined;
    return tests.every((test) => test(network)) ? { network, written } : undefined;
  };
}

/** Of a list, the results for its addresses, those of IPv4 first; of anything else, one result or None. */
function eachAddress(
  value: Value,
  select: (value: Value) => Found | undefined,
  result: (found: Found) => Value,
): Value {
  if (!Array.isArray(value)) {
    const found = select(value);
    return found ? result(found) : null;
  }
  const all = value.flatMap((item) => select(item) ?? []);
  return all.sort((left, right) => left.network.address.version - right.network.address.version).map(result);
}

function shortForm({ network, written }: Found): string {
  const zone = /%[^/]+/.exec(written)?.[0] ?? '';
  return formatIp(network.address) + zone + (written.includes('/') ? `/${network.prefix}` : '');
}

/** All addresses but the network's own and, in IPv4, the broadcast address. A network of one or two has neither. */
function hostsOf({ network }: Found): Value {
  const size = networkSize(network);
  checkGenerated(size);
  const { version, value } = firstAddress(network);
  const skipped = size > 2n ? 1 : 0;
  const length = Number(size) - skipped * (version === 4 ? 2 : 1);
  return Array.from({ length }, (_, index) => formatIp({ version, value: value + BigInt(index + skipped) }));
}

const isAddress = (version?: IpVersion): FilterDefinition =>
  defineFilter({ options: null }, (value, { options }) => selector(options, version)(value) !== undefined);

const addresses = (version?: IpVersion): FilterDefinition =>
  defineFilter({ options: null }, (value, { options }) => eachAddress(value, selector(options, version), shortForm));

const ofNetworks = (result: (found: Found) => Value): FilterDefinition =>
  defineFilter({ options: null, version: null }, (value, { options, version }) =>
    eachAddress(value, selector(options, isTruthy(version) ? wholeOf(version) : undefined), result),
  );

function required<T>(parse: (text: string) => T | undefined, value: Value, noun: string): T {
  const parsed = parse(textOf(value));
  if (parsed === undefined) throw new UserError(`${repr(value)} does not appear to be an IPv4 or IPv6 ${noun}`);
  return parsed;
}

function filterByNetworks(values: Value, wanted: Value): Value {
  if (wanted === null) return values;
  const networks = (Array.isArray(wanted) ? wanted : [wanted]).map((network) =>
    required(parseNetwork, network, 'network'),
  );
  const keep = (list: Value): Value[] =>
    itemsOf(list).filter((item) => {
      const address = required(parseIp, item, 'address');
      return networks.some((network) => networkContains(network, address));
    });
  return values instanceof Map ? new Map(Array.from(values, ([name, list]) => [name, keep(list)])) : keep(values);
}

function bracketIpv6(value: Value): Value {
  if (Array.isArray(value)) return value.map(bracketIpv6);
  const address = typeof value === 'string' ? parseIp(value) : undefined;
  return address?.version === 6 ? `[${formatIp(address)}]` : value;
}

function macBytes(mac: string): Uint8Array {
  const digits = mac.length === 17 ? mac.replaceAll(mac.charAt(2), '') : mac;
  if (!/^[\da-f]{12}$/i.test(digits)) throw new UserError('Invalid MAC address');
  return Buffer.from(digits, 'hex');
}

/** An unknown kind in `options` is an error. A number is never an address. */
export const networkFilters: FilterTable = {
  is_ip: isAddress(),
  is_ipv4: isAddress(4),
  is_ipv6: isAddress(6),
  ipaddr: addresses(),
  ipv4: addresses(4),
  ipv6: addresses(6),
  ip_host: ofNetworks(({ network }) => `${formatIp(network.address)}/${network.prefix}`),
  network_hosts: ofNetworks(hostsOf),
  network_size: ofNetworks(({ network }) => integer(networkSize(network))),
  filter_by_networks: defineFilter({ networks: REQUIRED }, (values, { networks }) =>
    filterByNetworks(values, networks),
  ),
  ipwrap: defineFilter({}, bracketIpv6),
  mac_str_to_bytes: defineFilter({}, (mac) => macBytes(textOf(mac))),
};
