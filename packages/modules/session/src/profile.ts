export interface Timing {
  readonly label: string;
  readonly durationMs: number;
}

const SHOWN = 10;

const milliseconds = (durationMs: number): string => `${durationMs.toFixed(1)} ms`;

/** A heading with the total, then the slowest few. */
export function listSlowest(what: string, timings: readonly Timing[]): string {
  const total = timings.reduce((sum, { durationMs }) => sum + durationMs, 0);
  const slowest = [...timings].sort((a, b) => b.durationMs - a.durationMs).slice(0, SHOWN);
  return [
    `Slowest ${what} (${timings.length} took ${milliseconds(total)}):`,
    ...slowest.map(({ label, durationMs }) => `${milliseconds(durationMs).padStart(13)}  ${label}`),
  ].join('\n');
}
