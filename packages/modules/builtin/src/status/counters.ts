import { colonFields, type FileReader, systemText, wordsByLine } from '@saltern/kit';

export type Counters = Record<string, number>;

const namesIn = (text: string): string[] => text.split(/\s+/);

export const CPU_TIMES = namesIn('user nice system idle iowait irq softirq steal guest guest_nice');

const DISK_COUNTERS = namesIn(`reads_issued reads_merged sectors_read ms_spent_reading writes_completed writes_merged
  sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`);

const INTERFACE_COUNTERS = namesIn(`rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
  tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`);

export const named = (names: readonly string[], figures: readonly (string | number)[]): Counters =>
  Object.fromEntries(names.map((name, at) => [name, Number(figures[at] ?? 0)]));

/** The figures of each line of a file such as /proc/stat, by the line's first word. */
export const figuresByName = (files: FileReader, path: string): Map<string, number[]> =>
  new Map(wordsByLine(systemText(files, path)).map(([name = '', ...figures]) => [name, figures.map(Number)]));

export const bootTime = (files: FileReader): number => figuresByName(files, '/proc/stat').get('btime')?.[0] ?? 0;

export const memoryFields = (files: FileReader): Map<string, string> => colonFields(systemText(files, '/proc/meminfo'));

export function diskCounters(files: FileReader): Map<string, Counters> {
  const rows = wordsByLine(systemText(files, '/proc/diskstats'));
  // The third word of a row is the device's name.
  return new Map(rows.map((row) => [row[2] ?? '', named(['major', 'minor', ...DISK_COUNTERS], row.toSpliced(2, 1))]));
}

export function interfaceCounters(files: FileReader): Map<string, Counters> {
  const rows = colonFields(systemText(files, '/proc/net/dev'));
  return new Map(Array.from(rows, ([name, figures]) => [name, named(INTERFACE_COUNTERS, namesIn(figures))]));
}
