import type { JobOffer, JobReturn } from '@saltern/bus';
import { REACTOR_USER } from '@saltern/jobs';
import { builtInHasFlag } from '@saltern/runtime';
import type { AssembledMinion } from '../assemble.ts';
import { failedReturn } from './execute.ts';
import { Journal } from './journal.ts';
import { Lane } from './lane.ts';
import { describeJob, type JobLaunch, runInProcess } from './supervise.ts';

const DEFAULT_CONCURRENCY = 64;
/** As many as a master has under way. */
const MAX_QUEUED = 10_000;
const LOOK_FOR_KILLS_MS = 300;

/** So many start at once in any lane. Short jobs end no sooner for having more processes, which then start cold. */
const FEW = 4;

/** How long a lane with so many running must stand still for one more to start. */
export const PATIENCE = {
  /** Events come in storms, and nobody sits waiting. Half of the places stay free for other jobs. */
  reactor(running: number): number {
    if (running < 2 * FEW) return running < FEW ? 0 : 250;
    return running < DEFAULT_CONCURRENCY / 2 ? 1000 * (running - 2 * FEW + 1) : Infinity;
  },
  others: (running: number): number => (running < FEW ? 0 : running < DEFAULT_CONCURRENCY ? 100 : Infinity),
};

const KILLED: JobReturn = {
  value: 'Minion did not return. [Interrupted]\nThe job was killed before it had started.',
  retcode: 1,
  interrupted: true,
};

/** Starts jobs in processes of their own, no more at once than `process_count_max`, but for urgent ones. */
export class JobQueue {
  private readonly journal: Journal;
  private readonly places: Lane;
  /** Ahead of `places`, unless the setting says how many are to run. */
  private readonly lanes?: Record<keyof typeof PATIENCE, Lane>;
  private readonly urgent = new Lane(PATIENCE.others);
  /** For each job that is shown as waiting, how to end it. */
  private readonly killers = new Map<string, () => void>();
  private looking?: NodeJS.Timeout;
  private isStopped = false;

  constructor(
    private readonly minion: AssembledMinion,
    private readonly command: readonly string[],
  ) {
    const { process_count_max } = minion.config.settings;
    this.journal = new Journal(minion.config.settings);
    const most = process_count_max > 0 ? process_count_max : DEFAULT_CONCURRENCY;
    this.places = new Lane((running) => (running < most ? 0 : Infinity));
    if (process_count_max <= 0) this.lanes = { reactor: new Lane(PATIENCE.reactor), others: new Lane(PATIENCE.others) };
    for (const jid of this.journal.jids(['waiting'])) this.journal.endWaiting(jid);
  }

  async run(offer: JobOffer, launch: Pick<JobLaunch, 'onStarted' | 'schedule'>): Promise<JobReturn> {
    const { journal, places, command } = this;
    const { config, grains } = this.minion;
    const start = async (): Promise<JobReturn> =>
      runInProcess(offer, {
        ...launch,
        config,
        journal,
        command,
        baseGrains: await grains.base().catch(() => undefined),
      });
    if (offer.calls.every(({ fun }) => builtInHasFlag(fun, 'isUrgent'))) return this.urgent.add(start);
    const lane = this.lanes?.[offer.user === REACTOR_USER ? 'reactor' : 'others'];
    if ((lane ?? places).size >= MAX_QUEUED)
      return failedReturn(`The job was not run, as ${MAX_QUEUED} others wait on this minion`);
    const isShown = (lane?.isFull || places.isFull) && this.showAsWaiting(offer, launch.schedule);
    const turn = async (): Promise<JobReturn> => {
      if (this.isStopped) return new Promise(() => {});
      this.killers.delete(offer.jid);
      return !isShown || journal.endWaiting(offer.jid) ? start() : KILLED;
    };
    return new Promise((resolve, reject) => {
      if (isShown) this.whenKilled(offer.jid, () => resolve(KILLED));
      (lane ? lane.add(() => places.add(turn)) : places.add(turn)).then(resolve, reject);
    });
  }

  /** Jobs that have started go on without the daemon. The master calls the queued ones interrupted. */
  stop(): void {
    this.isStopped = true;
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
  private whenKilled(jid: string, end: () => void): void {
    this.killers.set(jid, end);
    this.looking ??= setTimeout(() => this.lookForKills(), LOOK_FOR_KILLS_MS).unref();
  }

  private lookForKills(): void {
    for (const [jid, end] of this.killers) if (!this.journal.isWaiting(jid) && this.killers.delete(jid)) end();
    // Looking takes a moment for each, so a long queue is looked at less often.
    if (this.killers.size === 0) this.looking = undefined;
    else this.looking = setTimeout(() => this.lookForKills(), Math.max(LOOK_FOR_KILLS_MS, this.killers.size)).unref();
  }
}
