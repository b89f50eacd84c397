import {
  arg,
  colonFields,
  defineFunction,
  linesOf,
  type ReadOnlyHost,
  readMounts,
  spaceAt,
  systemHas,
  systemText,
  wordsByLine,
} from '@saltern/kit';
import { compileRegex, formatTime, matchesGlob } from '@saltern/text';
import { float, type Loose, mapping, UserError } from '@saltern/values';
import * as z from 'zod';
import { commandOf, readProcesses } from '../ps/processes.ts';
import { CPU_TIMES, diskCounters, figuresByName, interfaceCounters, memoryFields, named } from './counters.ts';

type Reading = (host: ReadOnlyHost) => Loose | Promise<Loose>;

async function uptime({ files, commands }: ReadOnlyHost): Promise<Loose> {
  const seconds = Math.floor(Number.parseFloat(systemText(files, '/proc/uptime') ?? '0'));
  const since = new Date(Date.now() - seconds * 1000);
  const sessions = commands.which('who') ? linesOf((await commands.query(['who'])).stdout) : [];
  return {
    seconds,
    since_iso: since.toISOString().replace('Z', '000'),
    since_t: Math.floor(since.getTime() / 1000),
    days: Math.floor(seconds / 86_400),
    time: `${Math.floor((seconds % 86_400) / 3600)}:${Math.floor((seconds % 3600) / 60)}`,
    users: sessions.length,
  };
}

function loadavg({ files }: ReadOnlyHost): Loose {
  const [one, five, fifteen] = (systemText(files, '/proc/loadavg') ?? '').split(' ', 3).map(Number).map(float);
  return { '1-min': one, '5-min': five, '15-min': fifteen };
}

const meminfo: Reading = ({ files }) =>
  Object.fromEntries(
    Array.from(memoryFields(files), ([name, amount]) => {
      const [value, unit] = amount.split(' ');
      return [name, { value, unit }];
    }),
  );

function cpuinfo({ files }: ReadOnlyHost): Loose {
  // Each field as the last processor has it.
  const fields = colonFields(systemText(files, '/proc/cpuinfo')?.split('\n').reverse().join('\n'));
  return { ...Object.fromEntries([...fields].reverse()), flags: fields.get('flags')?.split(' ') };
}

function cpustats({ files }: ReadOnlyHost): Loose {
  const entries = Array.from(figuresByName(files, '/proc/stat'), ([name, figures]): [string, Loose] => {
    const [total = 0, ...each] = figures;
    if (name === 'cpu') return [name, named(CPU_TIMES.slice(0, 8), figures)];
    if (name === 'intr') return [name, { total, irqs: each }];
    return [name, name === 'softirq' ? { total, softirqs: each } : total];
  });
  return Object.fromEntries(entries);
}

/** The file has a line of names and then a line of figures for each protocol. */
function netstats({ files }: ReadOnlyHost): Loose {
  const lines = wordsByLine(systemText(files, '/proc/net/netstat'));
  const tables = lines.flatMap(([title = '', ...names], at) =>
    at % 2 === 0 ? [[title.replace(':', ''), named(names, lines[at + 1]?.slice(1) ?? [])]] : [],
  );
  return Object.fromEntries(tables);
}

const READINGS: Record<string, readonly [doc: string, read: Reading]> = {
  uptime: ['How long the machine has been up, and how many sessions it has.', uptime],
  loadavg: ['The load averages over 1, 5 and 15 minutes.', loadavg],
  meminfo: ['The fields of /proc/meminfo, each with its `value` and `unit`.', meminfo],
  cpuinfo: ['The fields of /proc/cpuinfo.', cpuinfo],
  cpustats: ['The counters of /proc/stat.', cpustats],
  netstats: ['The counters of /proc/net/netstat.', netstats],
  vmstats: [
    'The counters of /proc/vmstat.',
    ({ files }) => new Map(Array.from(figuresByName(files, '/proc/vmstat'), ([name, [figure = 0]]) => [name, figure])),
  ],
  diskstats: [
    'The counters of each block device.',
    ({ files }) => new Map(Array.from(diskCounters(files), ([device, rest]) => [device, mapping({ device, ...rest })])),
  ],
  netdev: [
    'The counters of each network interface.',
    ({ files }) =>
      new Map(Array.from(interfaceCounters(files), ([iface, rest]) => [iface, mapping({ iface, ...rest })])),
  ],
};

const reading = (doc: string, read: Reading) => defineFunction({ doc, run: (_args, { host }) => read(host) });

const diskusage = defineFunction({
  doc: 'The `total` and `available` bytes of file systems.',
  examples: ["salt '*' status.diskusage / /var"],
  args: z.object({
    args: arg.list(arg.text).describe('Paths, and globs of file system types. Without any, all that have a size.'),
  }),
  rest: 'args',
  run({ args }, { host }) {
    const paths = args.filter((word) => word.startsWith('/'));
    const missing = paths.find((path) => host.files.status(path) === undefined);
    if (missing !== undefined) throw new UserError(`There is no such path: ${missing}`);
    const types = args.length === 0 ? ['*'] : args.filter((word) => !word.startsWith('/'));
    const mounts = readMounts(host.files).filter(({ fstype }) => types.some((type) => matchesGlob(type, fstype)));
    const reachable = mounts.map(({ mountpoint }) => mountpoint).filter((path) => systemHas(host.files, path));
    const spaces = [...paths, ...reachable].map((path) => ({ path, ...spaceAt(host.files, path) }));
    const shown = spaces.filter(({ total }) => args.length > 0 || total > 0);
    return new Map(shown.map(({ path, available, total }) => [path, mapping({ available, total })]));
  },
});

export const functions = {
  ...Object.fromEntries(
    Object.entries(READINGS).map(([name, [doc, read]]) => [
      name,
      { ...reading(doc, read), examples: [`salt '*' status.${name}`] },
    ]),
  ),
  all_status: reading(`The results of ${Object.keys(READINGS).join(', ')}, by name.`, async (host) => {
    const results = Object.entries(READINGS).map(async ([name, [, read]]) => [name, await read(host)]);
    return Object.fromEntries(await Promise.all(results));
  }),
  diskusage,
  version: reading("The kernel's own description of itself.", ({ files }) => systemText(files, '/proc/version') ?? ''),
  procs: reading('The `user` and `cmd` of each process, by its id as text.', (host) =>
    Object.fromEntries(readProcesses(host).map((each) => [each.pid, { user: each.username, cmd: commandOf(each) }])),
  ),
  nproc: defineFunction({
    doc: 'How many processors the machine has.',
    run: async (_args, context) => (await context.grains()).get('num_cpus'),
  }),
  pid: defineFunction({
    doc: 'The ids of the processes whose command lines match, one a line.',
    examples: ["salt '*' status.pid 'nginx: master'"],
    args: z.object({ sig: arg.text.describe('A regular expression.') }),
    run({ sig }, { host }) {
      const pattern = compileRegex(sig);
      const others = readProcesses(host).filter((each) => each.pid !== host.process.pid);
      return others.flatMap((each) => (pattern.search(commandOf(each)) ? each.pid : [])).join('\n');
    },
  }),
  time: defineFunction({
    doc: "The machine's local time.",
    examples: ["salt '*' status.time '%H:%M'"],
    args: z.object({ format: arg.text.default('%A, %d. %B %Y %I:%M%p').describe('As for strftime.') }),
    run: ({ format }) => formatTime(new Date(), format),
  }),
};
