import { isStuck } from '@saltern/client';
import { type OutputSettings, writeAll } from '@saltern/config';
import { disarm } from '../output/streams.ts';
import { createStyle, type Style } from '../output/style.ts';
import { isBusy, type JobView, type MinionView, nowMs } from './job-view.ts';

/** A job that is over sooner needs no progress. */
const FIRST_DRAW_MS = 400;
const REDRAW_MS = { live: 100, lines: 1000 };
const BAR_WIDTH = 24;
const MINIONS_SHOWN = 8;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
/** With wrapping off, a line takes one row however narrow the terminal or wide its characters are. */
const [NO_WRAP, WRAP] = ['\u001b[?7l', '\u001b[?7h'];

export const clock = (milliseconds: number): string => {
  const seconds = Math.floor(milliseconds / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, '0')}s`;
};

function doing({ hold, condition, progress }: MinionView): string {
  if (hold === 'rebooting' || hold === 'draining' || hold === 'undoing' || hold === 'restoring') return hold;
  if (hold === 'checking') return 'health check';
  if (isStuck(hold)) return `${hold}, and keeps its slot`;
  return condition === 'offered' ? 'starting' : (progress ?? 'running');
}

/** Where a job stands, on standard error: a block that is redrawn on a terminal, or a line whenever the counts change. */
export class Progress {
  readonly style: Style;
  private readonly startedAt = nowMs();
  private timer?: NodeJS.Timeout;
  private rowsDrawn = 0;
  private lastLine = '';

  constructor(
    private readonly view: JobView,
    settings: OutputSettings,
    private readonly mode: 'live' | 'lines' | 'none',
  ) {
    this.style = createStyle(settings, mode === 'live');
    if (mode === 'live' && process.env.TERM === 'dumb') this.mode = 'lines';
    if (mode !== 'none') this.timer = setTimeout(() => this.draw(), FIRST_DRAW_MS);
  }

  /** Call it before printing anything else; the block comes back below that. */
  clear(): void {
    if (this.rowsDrawn > 0) writeAll(2, this.eraser());
    this.rowsDrawn = 0;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.clear();
  }

  write(lines: readonly string[]): void {
    writeAll(2, lines.map((line) => `${line}\n`).join(''));
  }

  private eraser(): string {
    return this.rowsDrawn > 0 ? `\u001b[${this.rowsDrawn}F\u001b[J` : '';
  }

  private draw(): void {
    const isLive = this.mode === 'live';
    const { bar, counts } = this.tally();
    if (isLive) {
      const { jid, status, accepted } = this.view;
      const heading = `${disarm(accepted.fun)} ${jid} ${clock(nowMs() - this.startedAt)}${status === 'running' ? '' : ` ${this.style.paint('lightYellow', status)}`}`;
      const rows = ['', heading, `${bar} ${counts}`, ...this.minionRows()];
      writeAll(2, `${this.eraser()}${NO_WRAP}${rows.join('\n')}\n${WRAP}`);
      this.rowsDrawn = rows.length;
    } else if (counts !== this.lastLine) this.write([counts]);
    this.lastLine = counts;
    this.timer = setTimeout(() => this.draw(), REDRAW_MS[isLive ? 'live' : 'lines']);
  }

  private tally(): { bar: string; counts: string } {
    const { view, style } = this;
    const total = view.minions.size;
    const running = view.those(isBusy).length;
    const failed = view.those((minion) => minion.failed && !isBusy(minion)).length;
    const done = view.those((minion) => minion.condition === 'returned' && !minion.failed && !isBusy(minion)).length;
    const edges = [done, done + failed, done + failed + running].map((count) =>
      Math.round((BAR_WIDTH * count) / total),
    ) as [number, number, number];
    const bar =
      style.paint('green', '█'.repeat(edges[0])) +
      style.paint('red', '█'.repeat(edges[1] - edges[0])) +
      style.paint('cyan', '▒'.repeat(edges[2] - edges[1])) +
      '░'.repeat(BAR_WIDTH - edges[2]);
    const failures = failed > 0 ? style.paint('lightRed', `${failed} failed`) : '0 failed';
    return { bar, counts: `${done} done, ${running} running, ${failures}, ${total - done - failed - running} waiting` };
  }

  private minionRows(): string[] {
    const now = nowMs();
    const holding = this.view.those(({ hold }) => hold !== undefined && hold !== 'resting');
    const shown = holding.slice(0, MINIONS_SHOWN);
    const width = Math.max(...shown.map(({ minion }) => minion.length));
    const spinner = this.style.paint('cyan', SPINNER[Math.floor(now / REDRAW_MS.live) % SPINNER.length] as string);
    const rows = shown.map((view) => {
      const text = `${view.minion.padEnd(width)}  ${clock(now - (view.since ?? now)).padStart(6)}  ${doing(view)}`;
      return `  ${isBusy(view) ? spinner : this.style.paint('lightRed', '!')} ${disarm(text).replace(/[\n\t]/g, ' ')}`;
    });
    return holding.length > shown.length ? [...rows, `    and ${holding.length - shown.length} more`] : rows;
  }
}
