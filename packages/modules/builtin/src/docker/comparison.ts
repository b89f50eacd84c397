import { createHash } from 'node:crypto';
import { REDACTED } from '@saltern/kit';
import { type Endpoint, FIELDS, type Fields, type Networks, type Specification } from './container-options.ts';

export interface Container {
  readonly Id: string;
  readonly Name: string;
  readonly Image: string;
  readonly State: { Running: boolean; Paused: boolean; Restarting?: boolean; Pid: number; ExitCode: number };
  readonly Config: Fields & { Labels?: Record<string, string> | null; Tty?: boolean; StopTimeout?: number };
  readonly HostConfig: Fields;
  readonly Mounts?: readonly { Type: string; Name?: string; Destination: string; RW: boolean }[] | null;
  readonly NetworkSettings: {
    Networks?: Record<string, Endpoint & { IPAddress?: string; GlobalIPv6Address?: string }> | null;
    Ports?: Fields | null;
  };
}

/**
 * Engines fill in defaults and respell what they are given, each in its own way. So this label records a digest of
 * each field as it was asked for, which also tells an argument that was taken away from a default.
 */
export const RECORD_LABEL = 'saltern.arguments';

/** `docker update` can change these, so the label does not vouch for them. */
const UPDATABLE = ['Memory', 'MemoryReservation', 'CpuShares', 'CpuQuota', 'CpusetCpus', 'RestartPolicy'];
/** An engine's settings decide these where they are not given. */
const ENGINES_OWN =
  /^(Hostname|MacAddress|Stop\w+|CapDrop|CgroupParent|(Cgroupns|Ipc|Pid|UTS)Mode|LogConfig|MemorySwap\w*|OomScoreAdj|PidsLimit|Runtime|SecurityOpt|ShmSize|Ulimits)$/;
const ENGINES_VARIABLES = /^(PATH|HOME|HOSTNAME|TERM|container)=/;
const ORDERED = ['Cmd', 'Entrypoint', 'Test', 'Dns', 'DnsSearch'];
const SETS = ['ExposedPorts', 'Volumes', 'Labels', 'Tmpfs'];

/** Keys and unordered lists sorted, and all that is empty left out. */
function tidy(value: unknown, field = ''): unknown {
  if (typeof value !== 'object' || value === null) return value || undefined;
  if (Array.isArray(value) && ORDERED.includes(field)) return value.join('') ? value : undefined;
  const parts = Array.isArray(value)
    ? value.map((item) => JSON.stringify(tidy(item)))
    : Object.entries(value).flatMap(([key, item]) => {
        const inner = tidy(item, key);
        return inner === undefined && !SETS.includes(field) ? [] : [JSON.stringify([key, inner])];
      });
  return parts.length > 0 ? parts.sort() : undefined;
}

const each = (respell: (item: string) => string) => (value: unknown) => ((value ?? []) as string[]).map(respell);
const capabilities = each((name) => name.toUpperCase().replace(/^CAP_/, ''));

/** From the spellings of one meaning to one of them. */
const SPELLINGS: Readonly<Record<string, (value: unknown) => unknown>> = {
  Binds: each((bind) => bind.replace(/[:,](rw|rprivate|rbind)(?=,|$)/g, '')),
  CapAdd: capabilities,
  CapDrop: capabilities,
  Links: each((link) => link.replace(/^\//, '').replace(/:\/.*\//, ':')),
  NetworkMode: (mode) => (mode === 'default' || mode === 'bridge' ? '' : mode),
  RestartPolicy: (policy) => ((policy as Fields | undefined)?.Name === 'no' ? undefined : policy),
  WorkingDir: (folder) => (folder === '/' ? '' : folder),
};

const canonical = (field: string, value: unknown): string =>
  JSON.stringify(tidy(SPELLINGS[field] ? SPELLINGS[field](value) : value, field)) ?? '';

const nameOf = (variable: string): string => variable.replace(/=.*/s, '');
const variablesIn = (config: Fields): string[] => (config.Env ?? []) as string[];

function digestOf(field: string, value: unknown): string | undefined {
  // Labels are shown more widely than the environment is, so its values stay out even of the digest.
  const text = canonical(field, field === 'Env' ? each(nameOf)(value) : value);
  const isNothing = value === undefined || (text === '' && !ENGINES_OWN.test(field) && field !== 'Entrypoint');
  return isNothing ? undefined : createHash('sha256').update(text).digest('hex').slice(0, 16);
}

export function recordOf({ Config, HostConfig }: Specification): string {
  const digests = Object.entries({ ...Config, ...HostConfig }).map(([field, value]) => [field, digestOf(field, value)]);
  return digests.flatMap(([field, digest]) => (digest ? `${field}=${digest}` : [])).join(' ');
}

/** What Docker makes of a field and the image's default for it. */
function withImage(field: string, given: Fields, image: Fields): unknown {
  if (SETS.includes(field) || field === 'Healthcheck')
    return { ...(image[field] as object), ...(given[field] as object) };
  if (field === 'Cmd' && given.Entrypoint) return given.Cmd;
  return tidy(given[field]) === undefined && field !== 'Entrypoint' ? image[field] : (given[field] ?? image[field]);
}

/** For a container that something else made, and so has no record. */
function looksRight(field: string, wanted: Specification, found: Container, image: Fields): boolean {
  const part = FIELDS.Config.includes(field) ? 'Config' : 'HostConfig';
  let [given, actual] = [wanted[part][field], found[part][field]];
  if (given === undefined && (ENGINES_OWN.test(field) || (field === 'NetworkMode' && wanted.networks))) return true;
  if (field === 'Env') {
    const known = [...variablesIn(wanted.Config), ...variablesIn(image)];
    return variablesIn(found.Config).every((one) => known.includes(one) || ENGINES_VARIABLES.test(one));
  }
  if (field === 'Volumes') {
    // Salt lists the path of each bind as a volume too.
    const bound = each((bind) => bind.split(':')[1] ?? '')(wanted.HostConfig.Binds);
    const unbound = (paths: unknown) => Object.keys(paths ?? {}).filter((path) => !bound.includes(path));
    return canonical('', unbound(withImage(field, wanted.Config, image))) === canonical('', unbound(actual));
  }
  if (field === 'LogConfig') {
    const [asked, has] = [given, actual] as { Type?: string; Config?: Fields }[];
    given = { Type: asked?.Type || has?.Type, Config: { ...has?.Config, ...asked?.Config } };
  }
  return (
    canonical(field, part === 'Config' ? withImage(field, wanted.Config, image) : given) === canonical(field, actual)
  );
}

type Change = Readonly<{ old: unknown; new: unknown }>;

/** Of the variables that differ, only the names are told. */
function variableChange(wanted: Fields, found: Fields, image: Fields): Change {
  const [given, actual] = [variablesIn(wanted), variablesIn(found)];
  const hidden = (all: string[]) => all.map((one) => `${nameOf(one)}=${REDACTED}`);
  const isDefault = (one: string) => variablesIn(image).includes(one) || ENGINES_VARIABLES.test(one);
  const old = actual.filter((one) => !given.includes(one) && !isDefault(one));
  return { old: hidden(old), new: hidden(given.filter((one) => !actual.includes(one))) };
}

/** The fields for which the container must be replaced, under `Config` and `HostConfig`. */
export function differences(
  wanted: Specification,
  found: Container,
  image: Fields,
): Record<string, Record<string, Change>> {
  const { [RECORD_LABEL]: record, ...Labels } = found.Config.Labels ?? {};
  const digests = new Map(record?.split(' ').map((entry) => entry.split('=') as [string, string]));
  const all: Record<string, Record<string, Change>> = {};
  for (const part of ['Config', 'HostConfig'] as const) {
    for (const field of FIELDS[part]) {
      const [given, actual] = [wanted[part][field], field === 'Labels' ? Labels : found[part][field]];
      const isRight =
        record === undefined || (UPDATABLE.includes(field) && tidy(actual) !== undefined)
          ? looksRight(field, wanted, found, image)
          : digests.get(field) === digestOf(field, given);
      const isSet =
        field !== 'Env' || variablesIn(wanted.Config).every((one) => variablesIn(found.Config).includes(one));
      if (isRight && isSet) continue;
      const change =
        field === 'Env'
          ? variableChange(wanted.Config, found.Config, image)
          : { old: actual ?? null, new: given ?? null };
      all[part] = { ...all[part], [field]: change };
    }
  }
  return all;
}

/** The options of a container's place in a network, without the names that the engine gives it by itself. */
export function endpointIn(found: Container, network: string): Endpoint | undefined {
  const actual = found.NetworkSettings.Networks?.[network];
  if (actual === undefined) return undefined;
  const own = [found.Id.slice(0, 12), found.Name.replace(/^\//, ''), found.Config.Hostname];
  const { Links, IPAMConfig, DriverOpts } = actual;
  return { Aliases: actual.Aliases?.filter((alias) => !own.includes(alias)), Links, IPAMConfig, DriverOpts };
}

function isConnectedAs(wanted: Endpoint, found: Container, network: string): boolean {
  const [actual, live] = [endpointIn(found, network), found.NetworkSettings.Networks?.[network]];
  if (actual === undefined) return false;
  const same = (field: string, one: unknown, other: unknown) => canonical(field, one) === canonical(field, other);
  const own = (alias: string) => live?.Aliases?.includes(alias) && !actual.Aliases?.includes(alias);
  const { IPv4Address, IPv6Address } = wanted.IPAMConfig ?? {};
  // Podman does not tell which address was asked for, only the one that a running container has.
  const hasAddress = actual.IPAMConfig
    ? same('', wanted.IPAMConfig, actual.IPAMConfig)
    : !live?.IPAddress ||
      ((IPv4Address ?? live.IPAddress) === live.IPAddress && (!IPv6Address || IPv6Address === live.GlobalIPv6Address));
  const hasRest = (['Links', 'DriverOpts'] as const).every(
    (key) => !wanted[key] || same(key, wanted[key], actual[key]),
  );
  return (
    hasAddress &&
    hasRest &&
    same(
      '',
      wanted.Aliases?.filter((alias) => !own(alias)),
      actual.Aliases,
    )
  );
}

/** By network. `old` or `new` is null where it is not in it. */
export function networkDifferences(wanted: Networks | undefined, found: Container) {
  const names = wanted ? Object.keys({ ...wanted, ...found.NetworkSettings.Networks }) : [];
  const wrong = names.filter((name) => !wanted?.[name] || !isConnectedAs(wanted[name], found, name));
  return new Map(wrong.map((name) => [name, { old: endpointIn(found, name) ?? null, new: wanted?.[name] ?? null }]));
}
