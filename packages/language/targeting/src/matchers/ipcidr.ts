import { firstAddress, formatNetwork, networkContains, parseIp, parseNetwork } from '@saltern/text';
import { str, UserError } from '@saltern/values';
import type { Target } from '../target.ts';

export function ipcidrTarget(expression: string): Target {
  const network = parseNetwork(expression.trim());
  if (!network) throw new UserError(`Invalid IP/CIDR target: ${expression}`);
  if (firstAddress(network).value !== network.address.value) {
    throw new UserError(`Invalid IP/CIDR target: ${expression} has host bits set`, {
      hint: `Did you mean "${formatNetwork(network)}"?`,
    });
  }
  const grain = `ipv${network.address.version}`;
  return {
    matches: ({ grains }) =>
      grains &&
      [grains.get(grain) ?? []].flat().some((text) => {
        const address = parseIp(str(text));
        return address !== undefined && networkContains(network, address);
      }),
  };
}
