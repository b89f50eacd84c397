import type { LocalAddress, ReadOnlyHost } from '@saltern/host';
import { parseIp } from '@saltern/text';
import { systemFolder, systemText } from '../system/system-files.ts';

export interface InterfaceAddress extends LocalAddress {
  /** Only `ip` tells these three. */
  readonly broadcast?: string;
  readonly scope?: string;
  readonly secondary?: boolean;
}

export interface NetworkInterface {
  readonly name: string;
  readonly up: boolean;
  readonly hwaddr: string;
  readonly addresses: readonly InterfaceAddress[];
}

interface IpLink {
  ifname: string;
  flags: string[];
  address?: string;
  addr_info: {
    family: string;
    local: string;
    prefixlen: number;
    label?: string;
    broadcast?: string;
    scope: string;
    secondary?: true;
  }[];
}

const IFF_UP = 1;

/** From `ip`, when there is one that speaks JSON, which BusyBox's does not. */
async function askIp({ commands }: ReadOnlyHost): Promise<NetworkInterface[] | undefined> {
  if (commands.which('ip') === undefined) return undefined;
  const { status, stdout } = await commands.query(['ip', '-json', 'address', 'show']);
  if (status !== 0) return undefined;
  return (JSON.parse(stdout) as IpLink[]).map(({ ifname, flags, address, addr_info }) => ({
    name: ifname,
    up: flags.includes('UP'),
    hwaddr: address ?? '',
    addresses: addr_info.map(({ family, local, prefixlen, label = ifname, broadcast, scope, secondary }) => ({
      version: family === 'inet' ? 4 : 6,
      address: local,
      prefix: prefixlen,
      label,
      broadcast,
      scope,
      secondary,
    })),
  }));
}

/** Node lists no address of an interface that has no carrier. */
function askNode({ files, network }: ReadOnlyHost): NetworkInterface[] {
  const addresses = network.addresses();
  const nameOf = ({ label }: InterfaceAddress): string => label.replace(/:.*/, '');
  const names = new Set([...addresses.map(nameOf), ...systemFolder(files, '/sys/class/net')]);
  names.delete('bonding_masters');
  return [...names].map((name) => ({
    name,
    up: (Number(systemText(files, `/sys/class/net/${name}/flags`) ?? IFF_UP) & IFF_UP) !== 0,
    hwaddr: systemText(files, `/sys/class/net/${name}/address`) ?? '',
    addresses: addresses.filter((address) => nameOf(address) === name),
  }));
}

export const readInterfaces = async (host: ReadOnlyHost): Promise<NetworkInterface[]> =>
  (await askIp(host)) ?? askNode(host);

/** For the grains: it starts a program only when an interface, such as an idle bridge, may be hiding an address. */
export async function readInterfacesCheaply(host: ReadOnlyHost): Promise<NetworkInterface[]> {
  const seen = askNode(host);
  const lacksCarrier = ({ name, up, addresses }: NetworkInterface): boolean =>
    up && addresses.length === 0 && systemText(host.files, `/sys/class/net/${name}/carrier`) !== '1';
  return (seen.some(lacksCarrier) && (await askIp(host))) || seen;
}

/** In the order of the interfaces. */
export const addressesOf = (interfaces: readonly NetworkInterface[], version: 4 | 6): InterfaceAddress[] =>
  interfaces.flatMap(({ addresses }) => addresses.filter((address) => address.version === version));

/** Each once, in numeric order. */
export function sortedAddresses(addresses: readonly string[]): string[] {
  const numberOf = (text: string): bigint => parseIp(text)?.value ?? 0n;
  return [...new Set(addresses)].sort((left, right) => Number(numberOf(left) - numberOf(right)));
}
