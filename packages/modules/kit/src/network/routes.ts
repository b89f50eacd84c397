import type { FileReader } from '@saltern/host';
import { formatIp } from '@saltern/text';
import { systemText, wordsByLine } from '../system/system-files.ts';

export type Route = {
  readonly addr_family: 'inet' | 'inet6';
  readonly destination: string;
  readonly gateway: string;
  readonly netmask: string;
  readonly flags: string;
  readonly interface: string;
};

const FLAG_LETTERS = [
  [0x1, 'U'],
  [0x2, 'G'],
  [0x4, 'H'],
  [0x200, '!'],
] as const;

const flagLetters = (hex = '0'): string =>
  FLAG_LETTERS.flatMap(([bit, letter]) => (Number.parseInt(hex, 16) & bit ? letter : [])).join('');

/** An address as /proc prints it for IPv4 routes and for sockets: in words of four bytes, lowest byte first. */
export function addressFromProc(hex = '00000000'): string {
  const value = BigInt(`0x${Buffer.from(hex, 'hex').swap32().toString('hex')}`);
  return formatIp({ version: hex.length > 8 ? 6 : 4, value });
}

const ipv6From = (hex = '0'): string => formatIp({ version: 6, value: BigInt(`0x${hex}`) });

export function readRoutes(files: FileReader): Route[] {
  const ipv4 = wordsByLine(systemText(files, '/proc/net/route'))
    .slice(1)
    .map(
      ([name = '', destination, gateway, flags, , , , mask]): Route => ({
        addr_family: 'inet',
        destination: addressFromProc(destination),
        gateway: addressFromProc(gateway),
        netmask: addressFromProc(mask),
        flags: flagLetters(flags),
        interface: name,
      }),
    );
  const ipv6 = wordsByLine(systemText(files, '/proc/net/ipv6_route')).map(
    ([destination, prefix = '0', , , gateway, , , , flags, name = '']): Route => ({
      addr_family: 'inet6',
      destination: `${ipv6From(destination)}/${Number.parseInt(prefix, 16)}`,
      gateway: ipv6From(gateway),
      netmask: '',
      flags: flagLetters(flags),
      interface: name,
    }),
  );
  return [...ipv4, ...ipv6].filter(({ flags }) => !flags.includes('!'));
}

export const isDefaultRoute = ({ destination, netmask }: Route): boolean =>
  destination === '::/0' || (destination === '0.0.0.0' && netmask === '0.0.0.0');
