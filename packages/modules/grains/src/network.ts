import type { MinionSettings } from '@saltern/config';
import {
  addressesOf,
  addressesOfName,
  type FileReader,
  findFqdn,
  isDefaultRoute,
  type NetworkInterface,
  namesOfAddresses,
  type ReadOnlyHost,
  readInterfacesCheaply,
  readRoutes,
  sortedAddresses,
  systemText,
  wordsByLine,
} from '@saltern/kit';
import type { LooseRecord, Mapping, Value } from '@saltern/values';

const isIpv6 = (address: string): boolean => address.includes(':');

function dnsGrain(files: FileReader): LooseRecord {
  const lines = wordsByLine(systemText(files, '/etc/resolv.conf')?.replace(/[#;].*/g, ''));
  const all = (keyword: string): string[][] => lines.flatMap(([first, ...rest]) => (first === keyword ? [rest] : []));
  const nameservers = [...new Set(all('nameserver').flatMap((words) => words.slice(0, 1)))];
  return {
    nameservers,
    ip4_nameservers: nameservers.filter((address) => !isIpv6(address)),
    ip6_nameservers: nameservers.filter(isIpv6),
    sortlist: all('sortlist').flat(),
    domain: all('domain').at(-1)?.[0] ?? '',
    search: all('search').at(-1) ?? [],
    options: [...new Set(all('options').flat())],
  };
}

/** Each is the gateway's address, True for a default route without one, and False for no default route. */
function gatewayGrains(files: FileReader): LooseRecord {
  const defaults = readRoutes(files).filter(isDefaultRoute);
  const gatewayOf = (family: string): string | boolean => {
    const route = defaults.find(({ addr_family }) => addr_family === family);
    return route?.flags.includes('G') ? route.gateway : route !== undefined;
  };
  return { ip_gw: defaults.length > 0, ip4_gw: gatewayOf('inet'), ip6_gw: gatewayOf('inet6') };
}

export async function networkGrains(host: ReadOnlyHost, settings: MinionSettings): Promise<LooseRecord> {
  const { files } = host;
  const [interfaces, fqdn] = await Promise.all([readInterfacesCheaply(host), findFqdn(host)]);
  const addresses = (among: readonly NetworkInterface[], version: 4 | 6): string[] =>
    addressesOf(among, version).map(({ address }) => address);
  const byInterface = (describe: (one: NetworkInterface) => Value): Mapping =>
    new Map(interfaces.map((one) => [one.name, describe(one)]));
  const [ipv4, ipv6] = [sortedAddresses(addresses(interfaces, 4)), sortedAddresses(addresses(interfaces, 6))];
  const [ofFqdn, fqdns] = await Promise.all([
    addressesOfName(host, fqdn),
    settings.enable_fqdns_grains ? namesOfAddresses(host, [...ipv4, ...ipv6]) : [],
  ]);
  const [shortName, ...domain] = fqdn.split('.');
  return {
    localhost: host.network.hostName(),
    nodename: host.network.hostName(),
    fqdn,
    host: shortName,
    domain: domain.join('.'),
    fqdns,
    fqdn_ip4: ofFqdn.filter((address) => !isIpv6(address)),
    fqdn_ip6: ofFqdn.filter(isIpv6),
    ipv4,
    ipv6,
    ip_interfaces: byInterface((one) => [...addresses([one], 4), ...addresses([one], 6)]),
    ip4_interfaces: byInterface((one) => addresses([one], 4)),
    ip6_interfaces: byInterface((one) => addresses([one], 6)),
    hwaddr_interfaces: byInterface((one) => one.hwaddr),
    dns: dnsGrain(files),
    ...gatewayGrains(files),
  };
}
