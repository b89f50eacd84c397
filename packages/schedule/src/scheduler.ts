import type { Logger } from '@saltern/config';
import type { Mapping } from '@saltern/data';
import { describeFault, readSchedule } from './entries.ts';
import type { ScheduledJob } from './job.ts';
import { Timetable, type Turn } from './timetable.ts';

export interface SchedulerHooks {
  readonly log: Logger;
  /** How many runs of this job are under way. */
  runningOf(name: string): number;
  /** Hears of skipped turns too. */
  onTurn(turn: Turn): void;
}

/** Timers follow neither a clock that is set nor a machine that sleeps, so the time is looked at this often. */
const LONGEST_WAIT_MS = 30_000;

/** A timetable with a clock. */
export class Scheduler {
  private readonly timetable = new Timetable(Math.random);
  private timer?: NodeJS.Timeout;
  private complaints = new Set<string>();

  constructor(private readonly hooks: SchedulerHooks) {}

  /** Takes a `schedule` in place of the last one, logs what is newly wrong with it, and gives its sound jobs. */
  follow(section: Mapping): ScheduledJob[] {
    const { entries, faults } = readSchedule(section);
    const known = this.complaints;
    this.complaints = new Set();
    for (const fault of faults) {
      const complaint = describeFault('scheduled job', fault);
      if (!known.has(complaint)) this.hooks.log[fault.isWarning ? 'warn' : 'error'](complaint);
      this.complaints.add(complaint);
    }
    this.timetable.setJobs(entries, Date.now());
    this.wait();
    return entries;
  }

  nextMs(name: string): number | undefined {
    return this.timetable.nextMs(name);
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
