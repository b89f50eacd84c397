import type { ScheduledJob, Span } from './job.ts';
import { currentOccurrence, latestUpTo, nextAfter } from './moment.ts';

export type SkipReason =
  | 'disabled'
  | 'missed'
  | 'skip_explicit'
  | 'after_not_passed'
  | 'until_passed'
  | 'not_in_range'
  | 'in_skip_range'
  | 'maxrunning';

/** One of a job's times has come. It is to be run, unless `skipped` says why not. */
export interface Turn {
  readonly job: ScheduledJob;
  /** The time that it was planned for, before any splay. */
  readonly dueMs: number;
  readonly cause: 'start' | 'timing' | 'extra';
  readonly skipped?: SkipReason;
}

interface Planned extends Pick<Turn, 'dueMs' | 'cause'> {
  readonly fireMs: number;
}

interface Line {
  job: ScheduledJob;
  next?: Planned;
  /** The run that makes up for those of a skipped range. */
  owedMs?: number;
  /** The job's `alsoAtMs` up to here are dealt with. */
  seenUpToMs: number;
}

/** A run for three at night must not start at nine because the machine slept. */
const LATEST_MS = 5 * 60_000;

const earliest = (times: readonly (number | undefined)[]): number | undefined =>
  times.reduce(
    (least, time) => (time !== undefined && (least === undefined || time < least) ? time : least),
    undefined,
  );

/** From its start up to, but not with, its end. One that ends before it starts spans midnight. */
export function isWithin({ start, end }: Span, nowMs: number): boolean {
  return (latestUpTo(start, nowMs) ?? -Infinity) > (latestUpTo(end, nowMs) ?? -Infinity);
}

function reasonToSkip(job: ScheduledJob, { dueMs, fireMs, cause }: Planned, nowMs: number): SkipReason | undefined {
  if (!job.enabled) return 'disabled';
  if (cause !== 'start' && job.everyMs === undefined && nowMs - fireMs > LATEST_MS) return 'missed';
  const isNamed = (time: number): boolean => [dueMs, fireMs].some((own) => own >= time && own < time + 1000);
  if (cause === 'timing' && job.skipAtMs.some(isNamed)) return 'skip_explicit';
  if (job.after && nowMs < currentOccurrence(job.after, nowMs)) return 'after_not_passed';
  if (job.until && nowMs >= currentOccurrence(job.until, nowMs)) return 'until_passed';
  if (job.range && isWithin(job.range, nowMs) === job.range.invert)
    return job.range.invert ? 'in_skip_range' : 'not_in_range';
  return job.skipDuring && isWithin(job.skipDuring, nowMs) ? 'in_skip_range' : undefined;
}

/** Decides when jobs run. It has no clock and does no I/O: the time, and chance, are given to it. */
export class Timetable {
  private lines = new Map<string, Line>();

  /** `random` gives numbers from 0 up to 1. */
  constructor(private readonly random: () => number) {}

  /** A job whose timing is as it was keeps its next time. */
  setJobs(jobs: readonly ScheduledJob[], nowMs: number): void {
    const lineOf = (job: ScheduledJob): Line => {
      const old = this.lines.get(job.name);
      if (old?.job.timing === job.timing) return { ...old, job, seenUpToMs: Math.min(old.seenUpToMs, nowMs) };
      const next = !old && job.runOnStart ? this.splayed(job, nowMs, 'start') : this.planAfter(job, nowMs, nowMs);
      return { job, next, seenUpToMs: nowMs };
    };
    this.lines = new Map(jobs.map((job) => [job.name, lineOf(job)]));
  }

  /** At most one turn a job, however many of its times have passed. */
  advance(nowMs: number, runningOf: (name: string) => number): Turn[] {
    const turns: Turn[] = [];
    for (const line of this.lines.values()) {
      const { job } = line;
      const planned = this.takeDue(line, nowMs);
      if (!planned) continue;
      const skipped =
        reasonToSkip(job, planned, nowMs) ?? (runningOf(job.name) >= job.maxRunning ? 'maxrunning' : undefined);
      if (skipped === 'in_skip_range' && job.runAfterSkip && job.skipDuring && isWithin(job.skipDuring, nowMs))
        line.owedMs = nextAfter(job.skipDuring.end, nowMs);
      turns.push({ job, dueMs: planned.dueMs, cause: planned.cause, skipped });
    }
    return turns;
  }

  /** When `advance` next has something to say, of this job or of any. */
  nextMs(name?: string): number | undefined {
    const lines = name === undefined ? [...this.lines.values()] : [this.lines.get(name) ?? []].flat();
    return earliest(lines.flatMap((line) => [line.next?.fireMs, this.extraMs(line)]));
  }

  jobNamed(name: string): ScheduledJob | undefined {
    return this.lines.get(name)?.job;
  }

  private extraMs({ job, owedMs, seenUpToMs }: Line): number | undefined {
    return earliest([owedMs, ...job.alsoAtMs.filter((time) => time > seenUpToMs)]);
  }

  private takeDue(line: Line, nowMs: number): Planned | undefined {
    const { job, next } = line;
    const extraMs = this.extraMs(line);
    line.seenUpToMs = Math.max(line.seenUpToMs, nowMs);
    if (line.owedMs !== undefined && line.owedMs <= nowMs) line.owedMs = undefined;
    const extra: Planned | undefined =
      extraMs !== undefined && extraMs <= nowMs ? { dueMs: extraMs, fireMs: extraMs, cause: 'extra' } : undefined;
    if (next && next.fireMs <= nowMs) {
      line.next = this.planAfter(job, next.fireMs, nowMs);
      return extra ?? next;
    }
    // The clock was set back, and an interval must not grow by that. The calendar's runs are not repeated.
    if (next && job.everyMs !== undefined && next.dueMs - nowMs > job.everyMs)
      line.next = this.planAfter(job, nowMs, nowMs);
    return extra;
  }

  private planAfter(job: ScheduledJob, lastMs: number, nowMs: number): Planned | undefined {
    const { everyMs } = job;
    const dueMs = everyMs ? lastMs + everyMs * (Math.floor((nowMs - lastMs) / everyMs) + 1) : job.nextAfter?.(nowMs);
    return dueMs === undefined ? undefined : this.splayed(job, dueMs, 'timing');
  }

  private splayed({ splayMs: [least, most] }: ScheduledJob, dueMs: number, cause: Turn['cause']): Planned {
    return { dueMs, fireMs: dueMs + least + Math.floor(this.random() * (most - least)), cause };
  }
}
