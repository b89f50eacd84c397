import type { JobOffer } from '@saltern/bus';
import { Child, ChildEndedError } from '@saltern/channel';
import type { MinionConfig } from '@saltern/config';
import { type Mapping, messageOf } from '@saltern/values';
import type { BaseGrains } from '../grains/keeper.ts';

/** After an upgrade, a running daemon starts the next release's process. So arguments may only be added, as optional. */
export interface JobCalls {
  /** Resolves once the return is in the outbox, to whether the process is fit for another job. */
  run(given: Mapping, offer: JobOffer, baseGrains: BaseGrains | null): Promise<boolean>;
}

/** At most one for each minion, of those that wait for a job. */
const spares = new WeakMap<MinionConfig, JobWorker>();

/**
 * The daemon's hold on a process that runs jobs, one at a time. Starting it is most of a short job's cost, so one that
 * says that it is fit for more waits a while for the next job. It ends when its channel closes, as at the daemon's end.
 */
export class JobWorker {
  private lingering?: NodeJS.Timeout;

  private constructor(
    private readonly child: Child<JobCalls>,
    readonly pid: number,
    private readonly config: MinionConfig,
  ) {
    void child.ended.then(() => this.withdraw());
  }

  static async for(config: MinionConfig, command: readonly string[]): Promise<JobWorker> {
    const spare = spares.get(config);
    spare?.withdraw();
    if (spare?.child.isAlive) return spare;
    const child = new Child<JobCalls>(command);
    if (child.process.pid === undefined) throw (await child.ended).cause;
    return new JobWorker(child, child.process.pid, config);
  }

  /** Resolves once the job has ended, to what its process did if it turns out to have left no return. */
  async run(offer: JobOffer, baseGrains?: BaseGrains): Promise<string> {
    try {
      const isFit = await this.child.call('run', [this.config.given, offer, baseGrains ?? null]);
      if (isFit && !spares.has(this.config)) this.linger();
      else this.dismiss();
      return 'left no return';
    } catch (error) {
      this.dismiss();
      return error instanceof ChildEndedError ? error.message : `failed: ${messageOf(error)}`;
    }
  }

  /** It is never killed, since what earlier jobs have started in the background would go with it. */
  dismiss(): void {
    this.withdraw();
    this.child.close();
  }

  private linger(): void {
    spares.set(this.config, this);
    this.lingering = setTimeout(() => this.dismiss(), this.config.settings.job_process_linger * 1000).unref();
  }

  private withdraw(): void {
    clearTimeout(this.lingering);
    if (spares.get(this.config) === this) spares.delete(this.config);
  }
}
