import { expect, test } from 'vitest';
import {
  formatIp,
  formatNetwork,
  type IpAddress,
  type IpNetwork,
  lastAddress,
  netmaskOf,
  networkContains,
  parseIp,
  parseNetwork,
} from './ip.ts';

test.each([
  ['10.1.2.3/8', '10.0.0.0/8', '10.255.255.255', '255.0.0.0'],
  ['10.1.2.3/255.255.255.0', '10.1.2.0/24', '10.1.2.255', '255.255.255.0'],
  ['0.0.0.0/0', '0.0.0.0/0', '255.255.255.255', '0.0.0.0'],
  ['10.1.2.3', '10.1.2.3/32', '10.1.2.3', '255.255.255.255'],
  ['2001:DB8:0::5/112', '2001:db8::/112', '2001:db8::ffff', 'ffff:ffff:ffff:ffff:ffff:ffff:ffff:0'],
])('%s is the network %s', (text, ...expected) => {
  const network = parseNetwork(text) as IpNetwork;
  expect([formatNetwork(network), formatIp(lastAddress(network)), formatIp(netmaskOf(network))]).toEqual(expected);
});

test.each([
  '',
  '10.1',
  '010.0.0.1',
  '0x7f.0.0.1',
  '10.0.0.256',
  '10.0.0.0/33',
  '10.0.0.0/',
  '10.0.0.0/255.0.255.0',
  ':::',
])('%j is no network', (text) => expect(parseNetwork(text)).toBeUndefined());

test.each([
  ['10.0.0.0/8', '10.255.0.1', true],
  ['10.0.0.0/8', '11.0.0.0', false],
  ['::/0', '10.0.0.1', false],
  ['fe80::/10', 'fe80::1%eth0', true],
])('%s holds %s: %s', (network, address, expected) => {
  expect(networkContains(parseNetwork(network) as IpNetwork, parseIp(address) as IpAddress)).toBe(expected);
});
