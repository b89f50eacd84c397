import type { Logger } from '@saltern/config';
import type { Mapping } from '@saltern/values';
import { faultLogger, readSchedule } from './entries.ts';
import type { ScheduledJob } from './job.ts';
import { type SkipReason, Timetable, type Turn } from './timetable.ts';

interface SchedulerHooks {
  readonly log: Logger;
  /** How many runs of this job are under way. */
  runningOf(name: string): number;
  /** Hears of skipped turns too. */
  onTurn(turn: Turn): void;
}

/** What a daemon knows of a job beyond its declaration. */
export type JobStatus = {
  readonly nextMs?: number;
  /** The job's timing, as `nextMs` was planned by it. */
  readonly timing?: string;
  readonly lastRunMs?: number;
  /** Why its last turn was not a run. */
  readonly skipped?: SkipReason;
};

/** Timers follow neither a clock that is set nor a machine that sleeps, so the time is looked at this often. */
const LONGEST_WAIT_MS = 30_000;

/** A timetable with a clock. */
export class Scheduler {
  private readonly timetable = new Timetable(Math.random);
  private timer?: NodeJS.Timeout;
  private readonly logFaults: ReturnType<typeof faultLogger>;

  constructor(private readonly hooks: SchedulerHooks) {
    this.logFaults = faultLogger(hooks.log, 'scheduled job');
  }

  /** Takes a `schedule` in place of the last one, logs what is newly wrong with it, and gives its sound jobs. */
  follow(section: Mapping): ScheduledJob[] {
    const { entries, faults } = readSchedule(section);
    this.logFaults(faults);
    this.timetable.setJobs(entries, Date.now());
    this.wait();
    return entries;
  }

  planOf(name: string): Pick<JobStatus, 'nextMs' | 'timing'> {
    return { nextMs: this.timetable.nextMs(name), timing: this.timetable.jobNamed(name)?.timing };
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private wait(): void {
    this.stop();
    const nextMs = this.timetable.nextMs();
    if (nextMs === undefined) return;
    this.timer = setTimeout(() => this.tick(), Math.max(0, Math.min(nextMs - Date.now(), LONGEST_WAIT_MS))).unref();
  }

  private tick(): void {
    const { log, runningOf, onTurn } = this.hooks;
    const turns = this.timetable.advance(Date.now(), runningOf);
    this.wait();
    for (const turn of turns) {
      const { job, skipped } = turn;
      if (skipped) log[skipped === 'missed' ? 'warn' : 'debug'](`Skipped the scheduled job '${job.name}': ${skipped}`);
      onTurn(turn);
    }
  }
}
