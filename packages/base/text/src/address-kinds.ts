import { UserError } from '@saltern/values';
import { firstAddress, type IpNetwork, lastAddress, networkContains, parseNetwork } from './ip.ts';

/** The ranges of Python's `ipaddress`, which are not those of ipaddr.js: to Python, documentation addresses are private. */
const RANGES = {
  private:
    '0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 192.0.0.170/31 192.0.2.0/24 192.168.0.0/16 ' +
    '198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10',
  loopback: '127.0.0.0/8 ::1/128',
  link_local: '169.254.0.0/16 fe80::/10',
  site_local: 'fec0::/10',
  multicast: '224.0.0.0/4 ff00::/8',
  reserved: '240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9',
  unspecified: '0.0.0.0/32 ::/128',
};

const SHORT_NAMES = new Map([
  ['lo', 'loopback'],
  ['ll', 'link_local'],
  ['sl', 'site_local'],
  ['global', 'public'],
]);

/** The test for a kind of address, such as `private` or `loopback`. */
export function kindTest(option: string): (network: IpNetwork) => boolean {
  const written = option.trim().replace(/^is_/, '').replace('-', '_');
  const kind = SHORT_NAMES.get(written) ?? written;
  if (kind === 'public') {
    const isPrivate = kindTest('private');
    return (network) => !isPrivate(network);
  }
  if (!Object.hasOwn(RANGES, kind)) {
    throw new UserError(`'${option}' is no kind of address. There are: public, ${Object.keys(RANGES).join(', ')}`);
  }
  const ranges = RANGES[kind as keyof typeof RANGES].split(' ').map((range) => parseNetwork(range) as IpNetwork);
  return (network) =>
    ranges.some(
      (range) => networkContains(range, firstAddress(network)) && networkContains(range, lastAddress(network)),
    );
}
