import { type JobStatus, OwnSection, type ScheduledJob, Scheduler, type Turn } from '@saltern/schedule';
import { describeError, mapping, str } from '@saltern/values';
import type { AssembledMinion } from '../assemble.ts';
import type { BackgroundTask } from './background-task.ts';
import type { OwnJobs } from './own-jobs.ts';

/** Follows the schedule of the config, the pillar and the `schedule` functions. */
export class MinionSchedule implements BackgroundTask {
  private readonly section: OwnSection;
  private readonly scheduler: Scheduler;
  private statuses = new Map<string, JobStatus>();
  private publishing?: NodeJS.Immediate;

  constructor(
    private readonly minion: AssembledMinion,
    private readonly jobs: OwnJobs,
  ) {
    this.section = new OwnSection(minion.config.settings, 'schedule');
    this.scheduler = new Scheduler({
      log: minion.log,
      runningOf: (name) => jobs.runningOf(name),
      onTurn: (turn) => this.take(turn),
    });
  }

  async refresh(): Promise<void> {
    const { section } = this;
    const jobs = this.scheduler.follow(section.over(section.readNote('pillar')));
    this.statuses = new Map(jobs.map(({ name }) => [name, this.statuses.get(name) ?? {}]));
    this.publishSoon();
    if (section.readNote('runs').size === 0) return;
    let asked: string[] = [];
    await section.changeNote('runs', (runs) => {
      asked = [...runs.keys()].map(str);
      runs.clear();
    });
    // Read again, since the job may have been added after the reading above.
    for (const job of this.scheduler.follow(section.over(section.readNote('pillar')))) {
      if (!asked.includes(job.name)) continue;
      this.take({ job, skipped: this.jobs.runningOf(job.name) >= job.maxRunning ? 'maxrunning' : undefined });
    }
  }

  stop(): void {
    this.scheduler.stop();
    clearImmediate(this.publishing);
  }

  private take({ job, skipped }: Pick<Turn, 'job' | 'skipped'>): void {
    const lastRunMs = skipped ? this.statuses.get(job.name)?.lastRunMs : Date.now();
    this.statuses.set(job.name, { lastRunMs, skipped });
    if (!skipped) this.start(job);
    this.publishSoon();
  }

  private start(job: ScheduledJob): void {
    const { name: schedule, call, metadata, isKept, returnJob, returners, returnerOptions } = job;
    void this.jobs.start({ call, schedule, metadata, isKept }, returnJob, { returners, returnerOptions });
  }

  /** For `schedule.job_status`. Many jobs that are due together cost one write. */
  private publishSoon(): void {
    clearImmediate(this.publishing);
    this.publishing = setImmediate(() => {
      const all = [...this.statuses].map(
        ([name, own]) => [name, mapping({ ...own, ...this.scheduler.planOf(name) })] as const,
      );
      try {
        this.section.writeNote('status', new Map(all));
      } catch (error) {
        this.minion.log.debug(`Cannot note the schedule's status: ${describeError(error)}`);
      }
    });
  }
}
