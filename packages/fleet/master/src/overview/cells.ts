import { isMapping, lookup, type Mapping, str, type Value } from '@saltern/values';
import { clipped, textOf } from './leaves.ts';

const LONGEST_CELL = 200;
const NOT_ROUTED = /^(127\.|169\.254\.|::1$|fe80:)/i;
const INNER_INTERFACE = /^(docker|br-|virbr|lx[cd]br|podman|cni|flannel|veth|kube-)/;

/** Those by which others reach the host come first, then those of its containers' bridges, and loopback last. */
function usefulFirst(addresses: readonly Value[], grains: Mapping): Value[] {
  const interfaces = grains.get('ip_interfaces') ?? null;
  const inner = isMapping(interfaces) ? [...interfaces].filter(([name]) => INNER_INTERFACE.test(str(name))) : [];
  const ofBridges = new Set(inner.flatMap(([, own]) => own));
  const rankOf = (address: Value): number => (NOT_ROUTED.test(str(address)) ? 2 : Number(ofBridges.has(address)));
  return addresses.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** A grain for a column, which may show only its start. Null for one that the minion lacks. */
export function cellOf(grains: Mapping, path: string): string | null {
  const value = lookup(grains, path);
  if (value === undefined) return null;
  const isOfAddresses = Array.isArray(value) && /^(ipv|fqdn_ip)[46]$/.test(path);
  return clipped(textOf(isOfAddresses ? usefulFirst(value, grains) : value), LONGEST_CELL);
}
