import { arg } from '@saltern/kit';
import { isMapping, str, toPlain, UserError, type Value } from '@saltern/values';
import * as as from './notation.ts';

const rates = (read: as.Notation) => as.records((Path, rate = '') => ({ Path, Rate: read(rate) }));
const joined = (separator: string, bare?: (key: string) => string) => (value: Value) =>
  as.entriesOf(value, separator, bare && '').map(([key, one]) => `${key}${separator}${one || (bare?.(key) ?? '')}`);
const links = joined(':', (name) => name);

type Options = Readonly<Record<string, readonly [field: string, read: as.Notation, form?: string, types?: as.Types]>>;

/** By Salt's name: the field of the request, and how it is written. */
const CONFIG: Options = {
  command: ['Cmd', as.words, 'a command line or a list'],
  domainname: ['Domainname', as.text],
  entrypoint: [
    'Entrypoint',
    (value) => (as.words(value).length > 0 ? as.words(value) : ['']),
    'a command line or a list',
    ['text', 'list of texts'],
  ],
  environment: ['Env', (value) => joined('=')(new Map(as.entriesOf(value))), 'a mapping, or `NAME=VALUE`'],
  healthcheck: ['Healthcheck', as.healthcheck, 'a mapping with `test`, and times in nanoseconds'],
  hostname: ['Hostname', as.text],
  labels: ['Labels', as.labels],
  mac_address: ['MacAddress', as.text],
  network_disabled: ['NetworkDisabled', as.truth],
  ports: ['ExposedPorts', (value) => as.setOf(as.ports(value)), '`80`, `53/udp` or `8000-8010`', ['list of texts']],
  stdin_open: ['OpenStdin', as.truth],
  stop_signal: ['StopSignal', as.text],
  stop_timeout: ['StopTimeout', as.whole],
  tty: ['Tty', as.truth],
  user: ['User', as.text],
  volumes: ['Volumes', (value) => as.setOf(as.texts(value)), 'paths in the container', ['list of texts']],
  working_dir: ['WorkingDir', as.text],
};

const HOST_CONFIG: Options = {
  auto_remove: ['AutoRemove', as.truth],
  binds: ['Binds', as.binds, '`SOURCE:PATH` or `SOURCE:PATH:ro`'],
  blkio_weight: ['BlkioWeight', as.whole],
  blkio_weight_device: ['BlkioWeightDevice', as.records((Path, weight = '') => ({ Path, Weight: as.whole(weight) }))],
  cap_add: ['CapAdd', as.texts],
  cap_drop: ['CapDrop', as.texts],
  cgroup_parent: ['CgroupParent', as.text],
  cgroupns: ['CgroupnsMode', as.text],
  cpu_period: ['CpuPeriod', as.whole],
  cpu_quota: ['CpuQuota', as.whole],
  cpu_shares: ['CpuShares', as.whole],
  cpuset_cpus: ['CpusetCpus', as.text],
  cpuset_mems: ['CpusetMems', as.text],
  device_cgroup_rules: ['DeviceCgroupRules', as.texts],
  device_read_bps: ['BlkioDeviceReadBps', rates(as.bytes), '`PATH:RATE`'],
  device_read_iops: ['BlkioDeviceReadIOps', rates(as.whole), '`PATH:RATE`'],
  device_requests: ['DeviceRequests', as.asGiven, "the API's own mappings", ['list of mappings']],
  device_write_bps: ['BlkioDeviceWriteBps', rates(as.bytes), '`PATH:RATE`'],
  device_write_iops: ['BlkioDeviceWriteIOps', rates(as.whole), '`PATH:RATE`'],
  devices: [
    'Devices',
    as.records((PathOnHost, PathInContainer = PathOnHost, CgroupPermissions = 'rwm') => ({
      PathOnHost,
      PathInContainer,
      CgroupPermissions,
    })),
    '`DEVICE:PATH:rwm`',
  ],
  dns: ['Dns', as.texts],
  dns_opt: ['DnsOptions', as.texts],
  dns_search: ['DnsSearch', as.texts],
  extra_hosts: ['ExtraHosts', joined(':'), '`NAME:ADDRESS`'],
  group_add: ['GroupAdd', as.texts],
  init: ['Init', as.truth],
  ipc_mode: ['IpcMode', as.text],
  isolation: ['Isolation', as.text],
  links: ['Links', links, '`CONTAINER:ALIAS`'],
  log_config: ['LogConfig', (value) => logConfig(as.merged(value)), '`type` and `config`', ['mapping']],
  mem_limit: ['Memory', as.bytes, 'a size such as `512m`'],
  mem_reservation: ['MemoryReservation', as.bytes],
  mem_swappiness: ['MemorySwappiness', as.whole],
  memswap_limit: ['MemorySwap', as.bytes],
  mounts: ['Mounts', as.mounts, 'mappings with `type`, `source`, `target` and `read_only`'],
  nano_cpus: ['NanoCpus', as.whole],
  network_mode: ['NetworkMode', as.text],
  oom_kill_disable: ['OomKillDisable', as.truth],
  oom_score_adj: ['OomScoreAdj', as.whole],
  pid_mode: ['PidMode', as.text],
  pids_limit: ['PidsLimit', as.whole],
  port_bindings: [
    'PortBindings',
    as.portBindings,
    '`8080:80` or `127.0.0.1:53:53/udp`. Quote each, since YAML reads `2222:22` as a number',
  ],
  privileged: ['Privileged', as.truth],
  publish_all_ports: ['PublishAllPorts', as.truth],
  read_only: ['ReadonlyRootfs', as.truth],
  restart_policy: ['RestartPolicy', as.restartPolicy, '`always` or `on-failure:5`'],
  runtime: ['Runtime', as.text],
  security_opt: ['SecurityOpt', as.texts],
  shm_size: ['ShmSize', as.bytes],
  storage_opt: ['StorageOpt', as.pairs],
  sysctls: ['Sysctls', as.pairs],
  tmpfs: ['Tmpfs', (value) => Object.fromEntries(as.entriesOf([value].flat(), ':', '')), 'paths with their options'],
  ulimits: [
    'Ulimits',
    as.records((Name, soft = '', hard = soft) => ({ Name, Soft: as.whole(soft), Hard: as.whole(hard) }), /[=:]/),
    '`nofile=1024:2048`',
  ],
  userns_mode: ['UsernsMode', as.text],
  uts_mode: ['UTSMode', as.text],
  volume_driver: ['VolumeDriver', as.text],
  volumes_from: ['VolumesFrom', as.texts],
};

function logConfig(given: Map<Value, Value>) {
  const [type, options] = [given.get('Type') ?? given.get('type'), given.get('Config') ?? given.get('config')];
  return { Type: str(type ?? ''), Config: as.pairs(options ?? []) };
}

const ALIASES = {
  cmd: 'command',
  cpuset: 'cpuset_cpus',
  dns_option: 'dns_opt',
  env: 'environment',
  expose: 'ports',
  interactive: 'stdin_open',
  ipc: 'ipc_mode',
  label: 'labels',
  memory: 'mem_limit',
  memory_swap: 'memswap_limit',
  publish: 'port_bindings',
  publish_all: 'publish_all_ports',
  restart: 'restart_policy',
  rm: 'auto_remove',
  sysctl: 'sysctls',
  ulimit: 'ulimits',
  user_ns_mode: 'userns_mode',
  volume: 'volumes',
  workdir: 'working_dir',
};

export interface Endpoint {
  readonly Aliases?: string[] | null;
  readonly Links?: string[] | null;
  readonly IPAMConfig?: { IPv4Address?: string; IPv6Address?: string; LinkLocalIPs?: string[] } | null;
  readonly DriverOpts?: Record<string, string> | null;
}

export const endpointArgs = {
  aliases: as.argOf(as.texts, 'Further names of the container in the network.'),
  links: as.argOf(links, 'Names for other containers, as `CONTAINER:ALIAS`.'),
  ipv4_address: as.argOf(as.text, 'A fixed address.'),
  ipv6_address: as.argOf(as.text, 'A fixed address.'),
  link_local_ips: as.argOf(as.texts, 'Link-local addresses.'),
  driver_opt: as.argOf(as.pairs, "Options of the network's driver."),
};

export function endpointOf(given: Record<string, unknown>): Endpoint {
  const IPAMConfig = {
    IPv4Address: given.ipv4_address,
    IPv6Address: given.ipv6_address,
    LinkLocalIPs: given.link_local_ips,
  };
  const isFixed = Object.values(IPAMConfig).some(Boolean);
  return {
    Aliases: given.aliases,
    Links: given.links,
    DriverOpts: given.driver_opt,
    ...(isFixed && { IPAMConfig }),
  } as Endpoint;
}

function endpoint(options: Value): Endpoint {
  const entries = Array.from(as.merged(options), ([key, value]) => {
    const read =
      Object.hasOwn(endpointArgs, str(key)) && endpointArgs[key as keyof typeof endpointArgs].safeParse(value);
    if (!read || read.data === undefined) throw new UserError(`has an unknown or invalid option '${toPlain(key)}'`);
    return [key, read.data];
  });
  return endpointOf(Object.fromEntries(entries));
}

export type Networks = Readonly<Record<string, Endpoint>>;

const networks = (value: Value): Networks =>
  Object.fromEntries(
    as
      .itemsOf(value)
      .flatMap((item) =>
        isMapping(item) ? Array.from(item, ([name, options]) => [str(name), endpoint(options)]) : [[as.text(item), {}]],
      ),
  );

const optionArgs = Object.fromEntries(
  Object.entries({ ...CONFIG, ...HOST_CONFIG }).map(([name, [field, read, form, types]]) => [
    name,
    as.argOf(read, `The engine's \`${field}\`${form ? `, as ${form}` : ''}.`, types),
  ]),
);

export const containerArgs = {
  networks: as.argOf(
    networks,
    'All the networks that it is in, each with options such as `aliases` and `ipv4_address`.',
    ['list of texts', 'list of mappings', 'mapping'],
  ),
  ...(optionArgs as Record<never, never>),
  ...as.aliasArgs(ALIASES, optionArgs),
  log_driver: as.argOf(as.text, 'Where its output goes.'),
  log_opt: as.argOf(as.pairs, 'Options of the log driver.'),
  detach: arg.ignored(true, false),
  cpu_group: arg.unsupported('use cpu_period and cpu_quota'),
  lxc_conf: arg.unsupported('Docker has dropped it'),
  host_config: arg.unsupported('give its fields as arguments'),
  networking_config: arg.unsupported('use networks'),
};

export type Fields = Record<string, unknown>;

/** What is asked of a container, in the API's words. Only what was given is there. */
export interface Specification {
  readonly Config: Fields;
  readonly HostConfig: Fields;
  readonly networks?: Networks;
  /** It is an old container's own, whose labels stay as they were. */
  readonly isCopy?: boolean;
}

export const FIELDS = {
  Config: Object.values(CONFIG).map(([field]) => field),
  HostConfig: Object.values(HOST_CONFIG).map(([field]) => field),
};

export function specificationOf(given: Fields): Specification {
  const args = as.withoutAliases(given, ALIASES);
  if (args.log_driver ?? args.log_opt) args.log_config ??= { Type: args.log_driver ?? '', Config: args.log_opt ?? {} };
  // A port is only published if it is exposed.
  if (args.port_bindings) args.ports = { ...(args.ports as object), ...as.setOf(Object.keys(args.port_bindings)) };
  const fieldsOf = (options: Options): Fields =>
    Object.fromEntries(
      Object.entries(options).flatMap(([name, [field]]) => (args[name] === undefined ? [] : [[field, args[name]]])),
    );
  return {
    Config: fieldsOf(CONFIG),
    HostConfig: fieldsOf(HOST_CONFIG),
    networks: args.networks as Networks | undefined,
  };
}
