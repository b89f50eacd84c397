import { setTimeout as sleep } from 'node:timers/promises';
import { arg, defineFunction, type ReadOnlyHost } from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import { float, type Loose, type LooseRecord, timerMs, UserError } from '@saltern/values';
import * as z from 'zod';
import { bootTime } from '../status/counters.ts';
import {
  commandOf,
  type RunningProcess,
  readPids,
  readProcess,
  readProcesses,
  signalArg as signal,
} from './processes.ts';

// To the kernel, 0 and negative ids stand for whole groups of processes.
const pid = arg.integer.pipe(z.number().min(1, 'must be the id of a process')).describe('The id of the process.');
const search = {
  pattern: arg.text.pipe(z.string().min(1, 'must not be empty')).describe('Text that the name of the process holds.'),
  user: arg.text.optional().describe("Only this user's processes."),
};
const full = arg.flag.default(false).describe('Search the whole command line.');
const pgrepArgs = z.object({
  ...search,
  full,
  pattern_is_regex: arg.flag.default(false).describe('The pattern is a regular expression.'),
});

/** Never this process, whose own command line may hold the pattern. */
function matching(host: ReadOnlyHost, args: z.output<typeof pgrepArgs>): number[] {
  const regex = args.pattern_is_regex ? compileRegex(args.pattern) : undefined;
  const fits = (text: string): boolean => (regex ? Boolean(regex.search(text)) : text.includes(args.pattern));
  return readProcesses(host)
    .filter((each) => each.pid !== host.process.pid && each.username === (args.user ?? each.username))
    .filter((each) => fits(args.full ? commandOf(each) : each.name))
    .map((each) => each.pid);
}

const cpuSeconds = (each: RunningProcess): number => each.userSeconds + each.systemSeconds;

const attributesOf = (each: RunningProcess, bootedAt: number): LooseRecord => ({
  pid: each.pid,
  ppid: each.ppid,
  name: each.name,
  cmdline: each.cmdline,
  username: each.username,
  status: each.status,
  num_threads: each.threads,
  create_time: float(bootedAt + each.startedAfter),
  cpu_times: { user: float(each.userSeconds), system: float(each.systemSeconds) },
  memory_info: { rss: each.residentBytes, vms: each.virtualBytes },
});

function topEntry(each: RunningProcess, bootedAt: number): Loose {
  const { cmdline, username, status, create_time, cpu_times, memory_info } = attributesOf(each, bootedAt);
  return { cmd: cmdline, user: username, status, pid: each.pid, create_time, cpu: cpu_times, mem: memory_info };
}

export const functions = {
  get_pid_list: defineFunction({
    doc: 'The ids of all processes.',
    run: (_args, { host }) => readPids(host.files),
  }),
  proc_info: defineFunction({
    doc: "A process's parent, name, command line, user, state, times and memory. Its environment is never returned.",
    examples: ["salt '*' ps.proc_info 1 attrs='[name, status]'"],
    args: z.object({ pid, attrs: arg.list(arg.text).optional().describe('Only these attributes.') }),
    run(args, { host }) {
      const found = readProcess(host, args.pid);
      if (!found) throw new UserError(`There is no process with the id ${args.pid}`);
      const all = attributesOf(found, bootTime(host.files));
      const unknown = args.attrs?.find((name) => !Object.hasOwn(all, name));
      const hint = `There are: ${Object.keys(all).join(', ')}.`;
      if (unknown !== undefined) throw new UserError(`'${unknown}' is no attribute of a process`, { hint });
      return args.attrs ? Object.fromEntries(args.attrs.map((name) => [name, all[name]])) : all;
    },
  }),
  pgrep: defineFunction({
    doc: 'The ids of the processes that match, or None.',
    examples: ["salt '*' ps.pgrep nginx"],
    args: pgrepArgs,
    run(args, { host }) {
      const ids = matching(host, args);
      return ids.length > 0 ? ids : null;
    },
  }),
  pkill: defineFunction({
    doc: 'Signals the processes that match, and returns their ids under `killed`, or None.',
    examples: ['salt web1 ps.pkill old-worker user=shop'],
    args: z.object({ ...search, signal, full }),
    run(args, { host }) {
      const found = matching(host, { ...args, pattern_is_regex: false });
      const killed = found.filter((id) => host.process.signal(id, args.signal));
      return killed.length > 0 ? { killed } : null;
    },
  }),
  kill_pid: defineFunction({
    doc: 'Signals a process, and returns whether there was one.',
    examples: ['salt web1 ps.kill_pid 4242 signal=9'],
    args: z.object({ pid, signal }),
    run: (args, { host }) => host.process.signal(args.pid, args.signal),
  }),
  status: defineFunction({
    doc: 'The `pid` and `name` of each process in a state.',
    args: z.object({ status: arg.text.describe('Such as `running`, `sleeping` or `zombie`.') }),
    run: ({ status }, { host }) =>
      readProcesses(host).flatMap((each) => (each.status === status ? { pid: each.pid, name: each.name } : [])),
  }),
  top: defineFunction({
    doc: 'The processes that use the most processor time.',
    examples: ["salt '*' ps.top num_processes=10"],
    args: z.object({
      num_processes: arg.integer.default(5).describe('How many.'),
      interval: arg.number.default(3).describe('Seconds to measure for.'),
    }),
    async run({ num_processes, interval }, { host }) {
      const before = new Map(readProcesses(host).map((each) => [each.pid, cpuSeconds(each)]));
      await sleep(timerMs(interval * 1000));
      const used = (each: RunningProcess): number => cpuSeconds(each) - (before.get(each.pid) ?? 0);
      const busiest = readProcesses(host).sort((left, right) => used(right) - used(left));
      const bootedAt = bootTime(host.files);
      return busiest.slice(0, num_processes).map((each) => topEntry(each, bootedAt));
    },
  }),
};
