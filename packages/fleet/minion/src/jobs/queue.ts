import type { JobOffer, JobReturn } from '@saltern/bus';
import { builtInHasFlag } from '@saltern/runtime';
import PQueue from 'p-queue';
import type { AssembledMinion } from '../assemble.ts';
import { failedReturn } from './execute.ts';
import { Journal } from './journal.ts';
import { describeJob, type JobLaunch, runInProcess } from './supervise.ts';

const DEFAULT_CONCURRENCY = 64;
const MAX_QUEUED = 1000;
const LOOK_FOR_KILLS_MS = 300;

const KILLED: JobReturn = {
  value: 'Minion did not return. [Interrupted]\nThe job was killed before it had started.',
  retcode: 1,
  interrupted: true,
};

/** Starts jobs in processes of their own, no more at once than `process_count_max`. */
export class JobQueue {
  private readonly journal: Journal;
  private readonly queue: PQueue;

  constructor(
    private readonly minion: AssembledMinion,
    private readonly command: readonly string[],
  ) {
    const { process_count_max } = minion.config.settings;
    this.journal = new Journal(minion.config.settings);
    this.queue = new PQueue({ concurrency: process_count_max > 0 ? process_count_max : DEFAULT_CONCURRENCY });
    for (const jid of this.journal.jids(['waiting'])) this.journal.endWaiting(jid);
  }

  async run(offer: JobOffer, launch: Pick<JobLaunch, 'onStarted' | 'schedule'>): Promise<JobReturn> {
    const { journal, queue, command } = this;
    const { config, grains } = this.minion;
    const start = async (): Promise<JobReturn> =>
      runInProcess(offer, {
        ...launch,
        config,
        journal,
        command,
        baseGrains: await grains.base().catch(() => undefined),
      });
    if (offer.calls.every(({ fun }) => builtInHasFlag(fun, 'isUrgent'))) return start();
    if (queue.size >= MAX_QUEUED)
      return failedReturn(`The job was not run, as ${MAX_QUEUED} others wait on this minion`);
    const mustWait = queue.pending >= queue.concurrency && this.showAsWaiting(offer, launch.schedule);
    return mustWait ? this.startUnlessKilled(offer.jid, start) : queue.add(start);
  }

  /** Jobs that have started go on without the daemon. The master calls the queued ones interrupted. */
  stop(): void {
    this.queue.pause();
  }

  private showAsWaiting(offer: JobOffer, schedule?: string): boolean {
    try {
      this.journal.recordWaiting(offer.jid, describeJob(offer, null, schedule));
      return true;
    } catch {
      // On a full disk it waits unseen.
      return false;
    }
  }

  /** Whoever kills a waiting job does so from another process, by taking it out of the journal. */
  private startUnlessKilled(jid: string, start: () => Promise<JobReturn>): Promise<JobReturn> {
    return new Promise((resolve, reject) => {
      const look = setInterval(() => {
        if (this.journal.isWaiting(jid)) return;
        clearInterval(look);
        resolve(KILLED);
      }, LOOK_FOR_KILLS_MS).unref();
      const turn = async (): Promise<JobReturn> => {
        clearInterval(look);
        return this.journal.endWaiting(jid) ? start() : KILLED;
      };
      this.queue.add(turn).then(resolve, reject);
    });
  }
}
