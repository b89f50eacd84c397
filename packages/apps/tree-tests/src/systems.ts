import { SALT_VERSION, SALT_VERSION_INFO, SALTERN_VERSION } from '@saltern/config';
import { distributionGrains, serverId } from '@saltern/grains';
import { type LooseRecord, type Mapping, mapping } from '@saltern/values';

type System = readonly [
  id: string,
  name: string,
  release: string,
  codename: string,
  kernel: string,
  python: number,
  systemd: number,
];

/** The first four are as in each system's os-release. */
const SYSTEMS: Readonly<Record<string, System>> = {
  debian11: ['debian', 'Debian GNU/Linux', '11', 'bullseye', '5.10.0', 9, 247],
  debian12: ['debian', 'Debian GNU/Linux', '12', 'bookworm', '6.1.0', 11, 252],
  debian13: ['debian', 'Debian GNU/Linux', '13', 'trixie', '6.12.0', 13, 257],
  ubuntu2204: ['ubuntu', 'Ubuntu', '22.04', 'jammy', '5.15.0', 10, 249],
  ubuntu2404: ['ubuntu', 'Ubuntu', '24.04', 'noble', '6.8.0', 12, 255],
  rocky8: ['rocky', 'Rocky Linux', '8.10', 'Green Obsidian', '4.18.0', 6, 239],
  rocky9: ['rocky', 'Rocky Linux', '9.4', 'Blue Onyx', '5.14.0', 9, 252],
  alma9: ['almalinux', 'AlmaLinux', '9.4', 'Seafoam Ocelot', '5.14.0', 9, 252],
  rhel9: ['rhel', 'Red Hat Enterprise Linux', '9.4', 'Plow', '5.14.0', 9, 252],
  amazon2023: ['amzn', 'Amazon Linux', '2023', 'Amazon Linux 2023', '6.1.0', 9, 252],
  leap15: ['opensuse-leap', 'openSUSE Leap', '15.6', 'openSUSE Leap 15.6', '6.4.0', 6, 254],
  sles15: ['sles', 'SLES', '15.6', 'SUSE Linux Enterprise Server 15 SP6', '6.4.0', 6, 254],
};

export const SYSTEM_NAMES = Object.keys(SYSTEMS);
export const DEFAULT_SYSTEM = 'debian12';

const PATH = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];
// From the ranges that are kept for documentation.
const [IPV4, GATEWAY, IPV6, MAC] = ['192.0.2.10', '192.0.2.1', '2001:db8::10', '00:00:5e:00:53:10'];

function networkOf(id: string): LooseRecord {
  const [host = id, ...rest] = id.split('.');
  const domain = rest.join('.') || 'example.com';
  const fqdn = `${host}.${domain}`;
  return {
    localhost: host,
    nodename: host,
    host,
    domain,
    fqdn,
    fqdns: [fqdn],
    fqdn_ip4: [IPV4],
    fqdn_ip6: [IPV6],
    ipv4: ['127.0.0.1', IPV4],
    ipv6: ['::1', IPV6],
    ip_interfaces: { lo: ['127.0.0.1', '::1'], eth0: [IPV4, IPV6] },
    ip4_interfaces: { lo: ['127.0.0.1'], eth0: [IPV4] },
    ip6_interfaces: { lo: ['::1'], eth0: [IPV6] },
    hwaddr_interfaces: { lo: '00:00:00:00:00:00', eth0: MAC },
    dns: {
      nameservers: [GATEWAY],
      ip4_nameservers: [GATEWAY],
      ip6_nameservers: [],
      sortlist: [],
      domain: '',
      search: [],
      options: [],
    },
    ip_gw: true,
    ip4_gw: GATEWAY,
    ip6_gw: false,
  };
}

const SMALL_VIRTUAL_MACHINE: LooseRecord = {
  kernel: 'Linux',
  kernelversion: '#1 SMP',
  kernelparams: [],
  cpuarch: 'x86_64',
  num_cpus: 2,
  cpu_model: 'QEMU Virtual CPU',
  cpu_flags: ['fpu', 'sse', 'sse2', 'lm', 'aes', 'hypervisor'],
  mem_total: 4096,
  swap_total: 0,
  efi: false,
  'efi-secure-boot': false,
  virtual: 'kvm',
  manufacturer: 'QEMU',
  productname: 'Standard PC',
  serialnumber: '',
  biosversion: '1.0',
  biosreleasedate: '01/01/2020',
  uuid: '00000000-0000-4000-8000-000000000010',
  machine_id: '00000000000040008000000000000010',
  disks: ['vda'],
  ssds: [],
  lvm: {},
  zfs_support: false,
  zfs_feature_flags: false,
  num_gpus: 0,
  gpus: [],
  init: 'systemd',
  selinux: { enabled: false, enforced: 'Disabled' },
  transactional: false,
  locale_info: { defaultlanguage: 'en_US', defaultencoding: 'UTF-8', detectedencoding: 'utf-8', timezone: 'UTC' },
  ps: 'ps -efHww',
  path: PATH.join(':'),
  systempath: PATH,
  shell: '/bin/sh',
  cwd: '/',
  pid: 1000,
  uid: 0,
  gid: 0,
  username: 'root',
  groupname: 'root',
};

/** All the core grains of a made-up minion. None is read from this machine. */
export function grainsOf(system: string, id: string): Mapping {
  const [ID, NAME, VERSION_ID, VERSION_CODENAME, kernelrelease, python, systemd] = SYSTEMS[system] as System;
  const release = `ID=${ID}\nNAME="${NAME}"\nVERSION_ID=${VERSION_ID}\nVERSION_CODENAME="${VERSION_CODENAME}"\n`;
  const lsbRelease = ID === 'ubuntu' ? `DISTRIB_DESCRIPTION="Ubuntu ${VERSION_ID} LTS"\n` : undefined;
  return mapping({
    id,
    server_id: serverId(id),
    master: 'salt',
    saltversion: SALT_VERSION,
    saltversioninfo: [...SALT_VERSION_INFO],
    salternversion: SALTERN_VERSION,
    saltpath: '/usr/bin',
    pythonversion: [3, python, 0, 'final', 0],
    pythonexecutable: '/usr/bin/python3',
    pythonpath: [],
    kernelrelease,
    systemd: { version: String(systemd) },
    ...distributionGrains(
      (path) => ({ '/etc/os-release': release, '/etc/lsb-release': lsbRelease })[path],
      'x86_64',
      'x64',
    ),
    ...SMALL_VIRTUAL_MACHINE,
    ...networkOf(id),
  });
}
