import { setTimeout as sleep } from 'node:timers/promises';
import { arg, defineFunction, type FileReader, readMounts, spaceAt, systemHas } from '@saltern/kit';
import { formatTime } from '@saltern/text';
import { float, type Loose, type LooseRecord, timerMs, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import {
  bootTime,
  type Counters,
  CPU_TIMES,
  diskCounters,
  figuresByName,
  interfaceCounters,
  memoryFields,
} from '../status/counters.ts';
import { TICKS_PER_SECOND } from './processes.ts';

const SECTOR_BYTES = 512;
const perCpu = arg.flag.default(false).describe('A list with an entry for each processor.');

const percentOf = (part: number, whole: number): Value => float(whole > 0 ? Math.round((part / whole) * 1000) / 10 : 0);

const sum = (figures: readonly number[]): number => figures.reduce((total, figure) => total + figure, 0);

function memoryIn(files: FileReader): (field: string) => number {
  const fields = memoryFields(files);
  return (field) => Number.parseInt(fields.get(field) ?? '0', 10) * 1024;
}

function virtualMemory(files: FileReader): LooseRecord {
  const bytes = memoryIn(files);
  const [total, available] = [bytes('MemTotal'), bytes('MemAvailable')];
  const [free, buffers] = [bytes('MemFree'), bytes('Buffers')];
  const cached = bytes('Cached') + bytes('SReclaimable');
  const [active, inactive, shared, slab] = ['Active', 'Inactive', 'Shmem', 'Slab'].map(bytes);
  const [percent, used] = [percentOf(total - available, total), total - free - buffers - cached];
  return { total, available, percent, used, free, active, inactive, buffers, cached, shared, slab };
}

function swapMemory(files: FileReader): LooseRecord {
  const bytes = memoryIn(files);
  const [total, free] = [bytes('SwapTotal'), bytes('SwapFree')];
  return { total, used: total - free, free, percent: percentOf(total - free, total) };
}

/** The machine's ticks as one entry, or else each processor's. */
const cpuTicks = (files: FileReader, each: boolean): number[][] =>
  [...figuresByName(files, '/proc/stat')]
    .filter(([name]) => (each ? /^cpu\d/ : /^cpu$/).test(name))
    .map(([, ticks]) => ticks);

function busyShare(before: readonly number[], after: readonly number[]): Value {
  // Guests' time is also counted under `user`, so it is left out.
  const spent = after.slice(0, CPU_TIMES.indexOf('guest')).map((ticks, at) => ticks - (before[at] ?? 0));
  const idle = sum(['idle', 'iowait'].map((name) => spent[CPU_TIMES.indexOf(name)] ?? 0));
  return percentOf(sum(spent) - idle, sum(spent));
}

/** The sum of a counter over all devices, or its figure for the one that is named. */
function totals(counters: Map<string, Counters>, name: string | undefined): (counter: string) => number {
  if (name !== undefined && !counters.has(name)) throw new UserError(`There is no device '${name}'`);
  const chosen = [...counters].filter(([device]) => device === (name ?? device));
  return (counter) => sum(chosen.map(([, figures]) => figures[counter] ?? 0));
}

function diskUsage(files: FileReader, path: string): LooseRecord {
  const { total, used, available } = spaceAt(files, path);
  return { total, used, free: available, percent: percentOf(used, used + available) };
}

const plain = (doc: string, read: (files: FileReader) => Loose) =>
  defineFunction({ doc, run: (_args, { host }) => read(host.files) });

const partitions = (doc: string, more: (files: FileReader, path: string) => LooseRecord) =>
  defineFunction({
    doc,
    args: z.object({ all: arg.flag.default(false).describe('Also those that lie on no device.') }),
    run: ({ all }, { host }) =>
      readMounts(host.files)
        .filter(({ device, mountpoint }) => (all || device.startsWith('/')) && systemHas(host.files, mountpoint))
        .map((mount) => ({ ...mount, ...more(host.files, mount.mountpoint) })),
  });

export const functions = {
  virtual_memory: { ...plain('The use of memory, in bytes.', virtualMemory), examples: ["salt '*' ps.virtual_memory"] },
  swap_memory: plain('The use of swap space, in bytes.', swapMemory),
  total_physical_memory: plain('The size of memory, in bytes.', (files) => memoryIn(files)('MemTotal')),
  num_cpus: plain('How many processors the machine has.', (files) => cpuTicks(files, true).length),
  cpu_times: defineFunction({
    doc: 'The seconds that the processors have spent in each way since the machine started.',
    args: z.object({ per_cpu: perCpu }),
    run({ per_cpu }, { host }) {
      const times = cpuTicks(host.files, per_cpu).map(
        (ticks) => new Map(CPU_TIMES.map((name, at) => [name, float((ticks[at] ?? 0) / TICKS_PER_SECOND)])),
      );
      return per_cpu ? times : times[0];
    },
  }),
  cpu_percent: defineFunction({
    doc: 'How busy the processors are.',
    examples: ["salt '*' ps.cpu_percent interval=1"],
    args: z.object({ interval: arg.number.default(0.1).describe('Seconds to measure for.'), per_cpu: perCpu }),
    async run({ interval, per_cpu }, { host }) {
      const before = cpuTicks(host.files, per_cpu);
      await sleep(timerMs(interval * 1000));
      const shares = cpuTicks(host.files, per_cpu).map((after, at) => busyShare(before[at] ?? [], after));
      return per_cpu ? shares : shares[0];
    },
  }),
  boot_time: defineFunction({
    doc: 'When the machine started, in seconds since 1970.',
    examples: ["salt '*' ps.boot_time '%Y-%m-%d %H:%M'"],
    args: z.object({ time_format: arg.text.optional().describe('Return text in this strftime format.') }),
    run: ({ time_format }, { host: { files } }) =>
      time_format ? formatTime(new Date(bootTime(files) * 1000), time_format) : bootTime(files),
  }),
  disk_usage: defineFunction({
    doc: 'The space of the file system that holds a path, in bytes.',
    examples: ["salt '*' ps.disk_usage /var"],
    args: z.object({ path: arg.text.describe('The path.') }),
    run: ({ path }, { host }) => diskUsage(host.files, path),
  }),
  disk_partitions: partitions('The mounted file systems.', () => ({})),
  disk_partition_usage: partitions('The mounted file systems with their space, in bytes.', diskUsage),
  network_io_counters: defineFunction({
    doc: 'What the network interfaces have sent and received.',
    args: z.object({ interface: arg.text.optional().describe('Only this one.') }),
    run(args, { host }) {
      const total = totals(interfaceCounters(host.files), args.interface);
      return {
        bytes_sent: total('tx_bytes'),
        bytes_recv: total('rx_bytes'),
        packets_sent: total('tx_packets'),
        packets_recv: total('rx_packets'),
        errin: total('rx_errs'),
        errout: total('tx_errs'),
        dropin: total('rx_drop'),
        dropout: total('tx_drop'),
      };
    },
  }),
  disk_io_counters: defineFunction({
    doc: 'What the disks have read and written. Times are in milliseconds.',
    args: z.object({ device: arg.text.optional().describe('Only this disk or partition.') }),
    run({ device }, { host: { files } }) {
      // A disk's figures include those of its partitions.
      const counted = [...diskCounters(files)].filter(([name]) => device || systemHas(files, `/sys/block/${name}`));
      const total = totals(new Map(counted), device);
      return {
        read_count: total('reads_issued'),
        write_count: total('writes_completed'),
        read_bytes: total('sectors_read') * SECTOR_BYTES,
        write_bytes: total('sectors_written') * SECTOR_BYTES,
        read_time: total('ms_spent_reading'),
        write_time: total('ms_spent_writing'),
        read_merged_count: total('reads_merged'),
        write_merged_count: total('writes_merged'),
        busy_time: total('ms_spent_in_io'),
      };
    },
  }),
};
