import ipaddr from 'ipaddr.js';

export type IpVersion = 4 | 6;

export interface IpAddress {
  readonly version: IpVersion;
  readonly value: bigint;
}

/** An address with a prefix length, as in `10.1.2.3/8`. The address need not be the network's first. */
export interface IpNetwork {
  readonly address: IpAddress;
  readonly prefix: number;
}

export const ipBits = (version: IpVersion): number => (version === 4 ? 32 : 128);

/** An address in the forms that Python accepts: IPv4 only as four decimal parts. An IPv6 zone is dropped. */
export function parseIp(text: string): IpAddress | undefined {
  const version = text.includes(':') ? 6 : 4;
  if (!(version === 4 ? ipaddr.IPv4.isValidFourPartDecimal(text) : ipaddr.IPv6.isValid(text))) return undefined;
  return { version, value: BigInt(`0x${Buffer.from(ipaddr.parse(text).toByteArray()).toString('hex')}`) };
}

function toLibrary({ version, value }: IpAddress): ipaddr.IPv4 | ipaddr.IPv6 {
  return ipaddr.fromByteArray([...Buffer.from(value.toString(16).padStart(ipBits(version) / 4, '0'), 'hex')]);
}

/** The usual short form. */
export function formatIp(address: IpAddress): string {
  const parsed = toLibrary(address);
  return parsed instanceof ipaddr.IPv6 ? parsed.toRFC5952String() : parsed.toString();
}

function prefixOf(text: string, version: IpVersion): number | undefined {
  if (/^\d{1,3}$/.test(text)) return Number(text) <= ipBits(version) ? Number(text) : undefined;
  if (version === 6 || !ipaddr.IPv4.isValidFourPartDecimal(text)) return undefined;
  return ipaddr.IPv4.parse(text).prefixLengthFromSubnetMask() ?? undefined;
}

/** `10.0.0.0/8`, `10.0.0.0/255.0.0.0`, or a bare address as a network of one. */
export function parseNetwork(text: string): IpNetwork | undefined {
  const [host = '', mask, extra] = text.split('/');
  const address = parseIp(host);
  if (!address || extra !== undefined) return undefined;
  const prefix = mask === undefined ? ipBits(address.version) : prefixOf(mask, address.version);
  return prefix === undefined ? undefined : { address, prefix };
}

/** How many addresses the network has, its first and last included. */
export const networkSize = ({ address, prefix }: IpNetwork): bigint => 1n << BigInt(ipBits(address.version) - prefix);

export function firstAddress(network: IpNetwork): IpAddress {
  const { version, value } = network.address;
  return { version, value: value - (value % networkSize(network)) };
}

export function lastAddress(network: IpNetwork): IpAddress {
  const { version, value } = firstAddress(network);
  return { version, value: value + networkSize(network) - 1n };
}

export function netmaskOf(network: IpNetwork): IpAddress {
  const { version } = network.address;
  return { version, value: (1n << BigInt(ipBits(version))) - networkSize(network) };
}

/** The network's first address and its prefix length, as in `10.0.0.0/8`. */
export const formatNetwork = (network: IpNetwork): string => `${formatIp(firstAddress(network))}/${network.prefix}`;

export function networkContains(network: IpNetwork, { version, value }: IpAddress): boolean {
  const size = networkSize(network);
  return version === network.address.version && value / size === network.address.value / size;
}
