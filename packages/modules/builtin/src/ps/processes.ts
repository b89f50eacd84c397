import { arg, colonFields, type FileReader, type ReadOnlyHost, systemFolder, systemText } from '@saltern/kit';
import * as z from 'zod';

export const signalArg = arg.integer
  .pipe(z.number().min(0, 'must be a signal').max(64, 'must be a signal'))
  .default(15)
  .describe('The number of the signal.');

/** The unit of times in /proc, the same on every Linux that Node runs on. */
export const TICKS_PER_SECOND = 100;

const STATES: Record<string, string> = {
  R: 'running',
  S: 'sleeping',
  D: 'disk-sleep',
  T: 'stopped',
  t: 'tracing-stop',
  Z: 'zombie',
  I: 'idle',
};

export interface RunningProcess {
  readonly pid: number;
  readonly ppid: number;
  readonly name: string;
  readonly cmdline: readonly string[];
  readonly username: string;
  readonly status: string;
  readonly threads: number;
  readonly userSeconds: number;
  readonly systemSeconds: number;
  /** Seconds since the machine started. */
  readonly startedAfter: number;
  readonly residentBytes: number;
  readonly virtualBytes: number;
}

/** `undefined` once the process has ended. */
export function readProcess({ files, accounts }: ReadOnlyHost, pid: number): RunningProcess | undefined {
  const stat = systemText(files, `/proc/${pid}/stat`);
  if (!stat) return undefined;
  const [state = '', ...rest] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // Numbered as in proc(5).
  const field = (number: number): number => Number(rest[number - 4]);
  const status = colonFields(systemText(files, `/proc/${pid}/status`));
  const uid = Number.parseInt(status.get('Uid') ?? '0', 10);
  const cmdline = systemText(files, `/proc/${pid}/cmdline`)?.replace(/\0+$/, '');
  const words = cmdline ? cmdline.split('\0') : [];
  const shortName = stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')'));
  const program = words[0]?.replace(/.*\//, '');
  return {
    pid,
    ppid: field(4),
    // The kernel keeps only 15 characters of a name.
    name: shortName.length === 15 && program?.startsWith(shortName) ? program : shortName,
    cmdline: words,
    username: accounts.user(uid)?.name ?? String(uid),
    status: STATES[state] ?? state,
    threads: field(20),
    userSeconds: field(14) / TICKS_PER_SECOND,
    systemSeconds: field(15) / TICKS_PER_SECOND,
    startedAfter: field(22) / TICKS_PER_SECOND,
    residentBytes: Number.parseInt(status.get('VmRSS') ?? '0', 10) * 1024,
    virtualBytes: field(23),
  };
}

export const readPids = (files: FileReader): number[] =>
  systemFolder(files, '/proc')
    .map(Number)
    .filter(Number.isInteger)
    .sort((left, right) => left - right);

export const readProcesses = (host: ReadOnlyHost): RunningProcess[] =>
  readPids(host.files).flatMap((pid) => readProcess(host, pid) ?? []);

export const commandOf = ({ cmdline, name }: RunningProcess): string => cmdline.join(' ') || `[${name}]`;
