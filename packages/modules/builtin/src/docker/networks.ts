import { arg } from '@saltern/kit';
import { str, UserError, type Value } from '@saltern/values';
import type { Fields } from './container-options.ts';
import { type EngineReader, isCalled, pathOf, unlessMissing } from './engine.ts';
import * as as from './notation.ts';

type Texts = Record<string, string>;
type Pool = Readonly<{ Subnet?: string; IPRange?: string; Gateway?: string; AuxiliaryAddresses?: Texts }>;

type NetworkFields = Fields & {
  readonly Options?: Texts | null;
  readonly IPAM: { Driver?: string; Options?: Texts | null; Config?: Pool[] | null };
};
export type Network = NetworkFields & Readonly<{ Id: string; Name: string; Containers?: Fields | null }>;

export async function findNetwork(engine: EngineReader, name: string): Promise<Network | undefined> {
  const found = await engine.get<Network>(pathOf('networks', name)).catch(unlessMissing);
  return found && isCalled(found, name) ? found : undefined;
}

const POOL_ALIASES = { ip_range: 'iprange', aux_address: 'aux_addresses' };
const ALIASES = { driver_opt: 'driver_opts', options: 'driver_opts', ipv6: 'enable_ipv6', ...POOL_ALIASES };

const poolArgs = {
  subnet: as.argOf(as.text, 'Its addresses, such as `10.9.0.0/24`.'),
  iprange: as.argOf(as.text, 'The part of the subnet that containers get addresses from.'),
  gateway: as.argOf(as.text, "The gateway's address."),
  aux_addresses: as.argOf(as.pairs, 'Addresses that are taken, by name.'),
};

const poolOf = ({ subnet, iprange, gateway, aux_addresses }: Fields) =>
  ({ Subnet: subnet, IPRange: iprange, Gateway: gateway, AuxiliaryAddresses: aux_addresses }) as Pool;

function pool(value: Value): Pool {
  const entries = Array.from(as.merged(value), ([key, one]) => {
    const name = POOL_ALIASES[key as keyof typeof POOL_ALIASES] ?? str(key);
    if (!Object.hasOwn(poolArgs, name)) throw new UserError(`has an unknown option '${name}'`);
    return [name, name === 'aux_addresses' ? as.pairs(one) : as.text(one)];
  });
  return poolOf(Object.fromEntries(entries));
}

const optionArgs = {
  driver: as.argOf(as.text, 'Such as `bridge` or `macvlan`.'),
  driver_opts: as.argOf(as.pairs, "The driver's options."),
  internal: as.argOf(as.truth, 'It has no way out.'),
  labels: as.argOf(as.labels, 'Its labels.'),
  enable_ipv6: as.argOf(as.truth, 'It has IPv6 too.'),
  attachable: as.argOf(as.truth, "Containers may join it although it is a swarm's."),
  ingress: as.argOf(as.truth, "It is a swarm's routing mesh."),
  scope: as.argOf(as.text, '`local`, `global` or `swarm`.'),
  ipam_driver: as.argOf(as.text, 'What hands out its addresses.'),
  ipam_opts: as.argOf(as.pairs, 'Options of that.'),
  ipam_pools: as.argOf(
    (value) => as.itemsOf(value).map(pool),
    'Several pools, each with `subnet`, `gateway` and so on.',
    ['list of mappings'],
  ),
  ipam: as.argOf(as.asGiven, "The engine's `IPAM` mapping, in place of the other arguments for addresses.", [
    'mapping',
  ]),
  ...poolArgs,
};

export const networkArgs = {
  ...optionArgs,
  ...as.aliasArgs(ALIASES, optionArgs),
  check_duplicate: arg.ignored(true),
};

export function networkFieldsOf(given: Fields): NetworkFields {
  const args = as.withoutAliases(given, ALIASES);
  const own = Object.values(poolOf(args)).some(Boolean) ? [poolOf(args)] : [];
  const Config = [...own, ...((args.ipam_pools ?? []) as Pool[])];
  if (args.ipam && (Config.length > 0 || args.ipam_driver || args.ipam_opts))
    throw new UserError("Cannot mix the 'ipam' argument with any of the IPAM config arguments.");
  return {
    Driver: args.driver,
    Options: args.driver_opts,
    Internal: args.internal ?? false,
    Labels: args.labels,
    EnableIPv6: args.enable_ipv6,
    Attachable: args.attachable,
    Ingress: args.ingress,
    Scope: args.scope,
    IPAM: args.ipam ?? { Driver: args.ipam_driver ?? 'default', Options: args.ipam_opts, Config },
  } as NetworkFields;
}

/** Engines add options and gateways of their own, so only what is given is compared. */
function isWithin(given: unknown, actual: unknown): boolean {
  if (given === undefined || given === null) return true;
  if (Array.isArray(given))
    return given.every((one) => ((actual ?? []) as unknown[]).some((other) => isWithin(one, other)));
  if (typeof given !== 'object') return given === actual || (!given && !actual);
  // Podman shortens Docker's names for a bridge's options.
  const at = (key: string) =>
    (actual as Fields | null)?.[key] ?? (actual as Fields | null)?.[key.replace('com.docker.network.driver.', '')];
  return Object.entries(given).every(([key, one]) => isWithin(one, at(key)));
}

export const networkChanges = (wanted: NetworkFields, found: Network): Fields =>
  Object.fromEntries(
    Object.entries(wanted).flatMap(([key, value]) =>
      isWithin(value, found[key]) ? [] : [[key, { old: found[key], new: value }]],
    ),
  );

export const creation = (Name: string, fields: NetworkFields) =>
  ({ method: 'POST', path: '/networks/create', json: { ...fields, Name, CheckDuplicate: true } }) as const;
