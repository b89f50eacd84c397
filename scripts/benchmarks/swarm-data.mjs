// What the minions of scripts/swarm are: 5 KB of grains, 19 KB of pillar, and a highstate of 300 states.
import { createHash } from 'node:crypto';

const STATES = 300;
export const MINE_NAME = 'network.ip_addrs';
/** One minion in fifty answers to it. */
export const MINE_QUERY = { target: 'roles:db', type: 'grain', names: [MINE_NAME] };

const range = (count) => Array.from({ length: count }, (_, index) => index);
export const noise = (seed, bytes) => createHash('shake256', { outputLength: bytes }).update(seed).digest();
const hex = (seed, bytes) => noise(seed, bytes).toString('hex');
const addressOf = (number) => `10.${number >> 16}.${(number >> 8) & 255}.${number & 255}`;

const SYSTEMS = [
  ['Debian', 'Debian', 'bookworm', '12', '6.1.0-28-amd64'],
  ['Ubuntu', 'Debian', 'noble', '24.04', '6.8.0-51-generic'],
  ['Rocky', 'RedHat', 'Blue Onyx', '9.5', '5.14.0-503.el9.x86_64'],
];
const CPU_FLAGS = range(180).map((flag) => hex(`flag ${flag}`, 4).slice(0, 4 + (flag % 5)));

export function grainsOf(id, number) {
  const [os, family, codename, release, kernel] = SYSTEMS[number % SYSTEMS.length];
  const [site, address] = [`site${number % 12}`, addressOf(number)];
  const links = range(6).map((link) => [`eth${link}`, hex(`${id} ${link}`, 6)]);
  const byLink = (of) => Object.fromEntries(links.map(([link, mac], index) => [link, of(mac, index)]));
  const ipv6Of = (mac) => `fe80::${mac.match(/..../g).join(':')}`;
  const ipv4Of = (index) => (index === 0 ? [address] : []);
  return {
    id,
    host: id,
    nodename: id,
    localhost: id,
    domain: `${site}.example.com`,
    fqdn: `${id}.${site}.example.com`,
    fqdn_ip4: [address],
    site,
    rack: number % 50,
    roles: number % 50 === 0 ? ['base', 'db'] : ['base', 'web', `shard${number % 8}`],
    os,
    os_family: family,
    oscodename: codename,
    osrelease: release,
    osrelease_info: release.split('.').map(Number),
    osfinger: `${os}-${release}`,
    osarch: 'amd64',
    kernel: 'Linux',
    kernelrelease: kernel,
    kernelparams: [['root', `UUID=${hex(`${id} root`, 16)}`], ...range(8).map((each) => [`option${each}`, 'on'])],
    cpuarch: 'x86_64',
    cpu_model: 'Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz',
    cpu_flags: CPU_FLAGS.slice(number % 4),
    num_cpus: 2 << (number % 5),
    mem_total: 3900 * (1 + (number % 16)) + (number % 97),
    serialnumber: hex(`${id} serial`, 6).toUpperCase(),
    uuid: hex(`${id} uuid`, 16),
    machine_id: hex(`${id} machine`, 16),
    ipv4: [address, '127.0.0.1'],
    ipv6: ['::1', ...links.map(([, mac]) => ipv6Of(mac))],
    hwaddr_interfaces: byLink((mac) => mac.match(/../g).join(':')),
    ip4_interfaces: byLink((_mac, index) => ipv4Of(index)),
    ip6_interfaces: byLink((mac) => [ipv6Of(mac)]),
    ip_interfaces: byLink((mac, index) => [...ipv4Of(index), ipv6Of(mac)]),
    dns: { nameservers: ['10.255.0.1', '10.255.0.2'], search: [`${site}.example.com`], options: [] },
    disks: range(6).map((disk) => `nvme${disk}n1`),
    mounts: Object.fromEntries(
      range(26).map((mount) => [`/srv/volume${mount}`, { uuid: hex(`${id} mount ${mount}`, 16), type: 'ext4' }]),
    ),
    systemd: { version: '252', features: CPU_FLAGS.slice(0, 40).join(' +') },
    path: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
    virtual: 'kvm',
    init: 'systemd',
  };
}

export const mineOf = (number) => ({ remove: [], store: [{ name: MINE_NAME, value: [addressOf(number)] }] });

const ADMINS = range(24).map((admin) => [`admin${admin}`, noise(`admin ${admin}`, 51).toString('base64')]);
const SERVICES = 50;

/** What the pillar's templates below come to, for minions that are only stored. */
export function pillarOf({ id, fqdn, site, roles, ipv4, machine_id, num_cpus }) {
  const serviceOf = (service) => ({
    listen: `${ipv4[0]}:${8000 + service}`,
    url: `https://service${service}.${fqdn}/api/v2/status`,
    token: createHash('sha256').update(`${machine_id}${service}`).digest('hex'),
    workers: num_cpus + service,
    log: `/var/log/service${service}/${id}.log`,
    upstreams: range(2).map((each) => `backend${each}.service${service}.${site}.example.com`),
  });
  const userOf = ([name, key], index) => [
    name,
    {
      uid: 2000 + index,
      shell: '/bin/bash',
      groups: ['adm', 'sudo'],
      keys: [`ssh-ed25519 ${key} ${name}@example.com`],
    },
  ];
  return {
    users: Object.fromEntries(ADMINS.map(userOf)),
    role: roles[1],
    node: { name: id, site },
    services: Object.fromEntries(range(SERVICES).map((service) => [`service${service}`, serviceOf(service)])),
  };
}

/** The master's files, by their paths. */
export const TREE = {
  'pillar/top.sls': "base:\n  '*':\n    - users\n    - node\n",
  'pillar/users.sls': `users:
{%- for name, key in ${JSON.stringify(ADMINS)} %}
  {{ name }}:
    uid: {{ 2000 + loop.index0 }}
    shell: /bin/bash
    groups: [adm, sudo]
    keys:
      - ssh-ed25519 {{ key }} {{ name }}@example.com
{%- endfor %}
`,
  'pillar/node.sls': `role: {{ grains.roles[1] }}
node:
  name: {{ grains.id }}
  site: {{ grains.site }}
services:
{%- for service in range(${SERVICES}) %}
  service{{ service }}:
    listen: '{{ grains.ipv4[0] }}:{{ 8000 + service }}'
    url: https://service{{ service }}.{{ grains.fqdn }}/api/v2/status
    token: '{{ (grains.machine_id ~ service) | sha256 }}'
    workers: {{ grains.num_cpus + service }}
    log: /var/log/service{{ service }}/{{ grains.id }}.log
    upstreams:
    {%- for each in range(2) %}
      - backend{{ each }}.service{{ service }}.{{ grains.site }}.example.com
    {%- endfor %}
{%- endfor %}
`,
  'salt/top.sls': "base:\n  '*':\n    - site\n",
  'salt/site.sls': `{%- set databases = salt['mine.get']('${MINE_QUERY.target}', '${MINE_NAME}', 'grain') %}
{%- for number in range(${STATES}) %}
setting{{ number }}:
  test.succeed_without_changes:
    - name: /etc/service{{ number % ${SERVICES} }}/setting{{ number }}.conf for {{ databases | length }} databases
{%- endfor %}
`,
};

/** Every state has times of its own, and about three have changes. */
export function highstateOf(id) {
  let ms = Date.now();
  const stateOf = (number) => {
    const name = `/etc/service${number % SERVICES}/setting${number}.conf`;
    const isChanged = Math.random() < 3 / STATES;
    const duration = Math.round(Math.random() ** 4 * 40_000 + 300) / 1000 + 0.0005;
    ms += duration;
    const microseconds = String(Math.floor(Math.random() * 1000)).padStart(3, '0');
    const result = {
      changes: isChanged ? { diff: `--- \n+++ \n@@ -1 +1 @@\n-node = old\n+node = ${id}\n` } : {},
      comment: `File ${name} ${isChanged ? 'updated' : 'is in the correct state'}`,
      name,
      result: true,
      __sls__: `service${number % SERVICES}`,
      __run_num__: number,
      start_time: new Date(ms).toISOString().slice(11, 23) + microseconds,
      duration: Number(duration.toFixed(3)),
      __id__: `setting${number}`,
    };
    return [`file_|-setting${number}_|-${name}_|-managed`, result];
  };
  return new Map(range(STATES).map(stateOf));
}
