import { firstAddress, formatNetwork, networkContains, parseIp, parseNetwork } from '@saltern/text';
import { type Mapping, str, UserError } from '@saltern/values';
import type { Target, TargetOptions } from '../target.ts';
import { termTarget } from './term.ts';

export function ipcidrTarget(expression: string, options: TargetOptions): Target {
  const network = parseNetwork(expression.trim());
  if (!network) throw new UserError(`Invalid IP/CIDR target: ${expression}`);
  if (firstAddress(network).value !== network.address.value) {
    throw new UserError(`Invalid IP/CIDR target: ${expression} has host bits set`, {
      hint: `Did you mean "${formatNetwork(network)}"?`,
    });
  }
  const grain = `ipv${network.address.version}`;
  const written = formatNetwork(network);
  // An IPv4 address has one spelling, so the network's whole octets rule most out unread.
  const octets = network.address.version === 4 ? Math.floor(network.prefix / 8) : 0;
  const start = written.split(/[./]/).slice(0, octets).join('.');
  const isWithin = (text: string): boolean => {
    const address = text.startsWith(start) ? parseIp(text) : undefined;
    return address !== undefined && networkContains(network, address);
  };
  const fits = (grains: Mapping): boolean => {
    const addresses = grains.get(grain) ?? [];
    return (Array.isArray(addresses) ? addresses : [addresses]).some((address) => isWithin(str(address)));
  };
  return termTarget({ source: 'grains', key: `ipcidr ${written}`, path: [grain], delimiter: ':', fits }, options);
}
