import type { JobOffer, JobReturn } from '@saltern/bus';
import { describeError } from '@saltern/data';
import { createBuiltInCatalog, hasUserModule, type MinionParts } from '@saltern/runtime';
import PQueue from 'p-queue';
import type { AssembledMinion } from '../assemble.ts';
import type { DaemonLink } from '../remote/daemon-link.ts';
import { execute, failedReturn } from './execute.ts';
import { Journal } from './journal.ts';
import { adopt, runInProcess } from './supervise.ts';

/** These cost the minion next to nothing, so they need no process, and asking twice does no harm. */
const INLINE =
  /^(test\.(ping|echo|true|false|version|arg)|grains\.(get|item|items|ls|has_value)|pillar\.(get|item|raw)|saltutil\.(running|find_job|is_running|refresh_pillar))$/;

/** A full queue must not hold up the job that would empty it. */
const URGENT = /^saltutil\.(kill_job|term_job|signal_job|kill_all_jobs|term_all_jobs)$/;

const DEFAULT_CONCURRENCY = 64;
const MAX_QUEUED = 1000;
const CLAIM_INLINE_AFTER_MS = 1000;

/** Takes the master's offers and sees each job through, to the moment when the master has stored its return. */
export class JobDesk {
  private readonly held = new Set<string>();
  private readonly journal: Journal;
  private readonly queue: PQueue;
  private readonly builtIn: MinionParts;

  constructor(
    private readonly minion: AssembledMinion,
    private readonly link: DaemonLink,
    private readonly jobCommand: readonly string[],
  ) {
    const { process_count_max } = minion.config.settings;
    this.journal = new Journal(minion.config.settings);
    this.queue = new PQueue({ concurrency: process_count_max > 0 ? process_count_max : DEFAULT_CONCURRENCY });
    this.builtIn = { ...minion, catalog: createBuiltInCatalog() };
    for (const jid of this.journal.jids()) void this.see(jid, () => adopt(this.journal, jid));
  }

  /** The jobs whose returns the master may still expect from this minion. */
  heldJobs(): string[] {
    return [...this.held];
  }

  take(offer: JobOffer): void {
    const { config, log } = this.minion;
    if (this.held.has(offer.jid)) return;
    log.info(`Job ${offer.jid} from ${offer.user}: ${offer.calls.map(({ fun }) => fun).join(', ')}`);
    const isInline = offer.calls.every(
      ({ fun }) => INLINE.test(fun) && !hasUserModule(config.settings, fun.split('.')[0] as string),
    );
    if (isInline) void this.answerInline(offer);
    else void this.see(offer.jid, () => this.claimAndRun(offer));
  }

  /** Jobs that have started go on without the daemon. The master calls the queued ones interrupted. */
  stop(): void {
    this.queue.pause();
  }

  private async answerInline(offer: JobOffer): Promise<void> {
    const { jid } = offer;
    const executing = execute(this.builtIn, offer);
    // One that waits for the master's renders claims its job after all, or it would be taken for undelivered.
    let isClaimed = false;
    const claim = setTimeout(() => {
      isClaimed = true;
      void this.see(jid, () => this.link.insist('claim', { jid }).then(() => executing));
    }, CLAIM_INLINE_AFTER_MS);
    const result = await executing;
    clearTimeout(claim);
    if (!isClaimed) await this.link.request('return', { jid, result }).catch(() => {});
  }

  private async claimAndRun(offer: JobOffer): Promise<JobReturn | undefined> {
    const { granted } = await this.link.insist('claim', { jid: offer.jid });
    if (!granted) return undefined;
    const run = async (): Promise<JobReturn> => {
      const baseGrains = await this.minion.grains.base().catch(() => undefined);
      const onStarted = (pid: number): void =>
        void this.link.request('started', { jid: offer.jid, pid }).catch(() => {});
      const { config } = this.minion;
      return runInProcess(offer, { config, journal: this.journal, command: this.jobCommand, baseGrains, onStarted });
    };
    if (offer.calls.every(({ fun }) => URGENT.test(fun))) return run();
    if (this.queue.size >= MAX_QUEUED)
      return failedReturn(`The job was not run, as ${MAX_QUEUED} others wait on this minion`);
    return this.queue.add(run);
  }

  private async see(jid: string, finish: () => Promise<JobReturn | undefined>): Promise<void> {
    this.held.add(jid);
    try {
      const result = await finish();
      if (result) await this.link.insist('return', { jid, result });
      this.journal.forget(jid);
    } catch (error) {
      this.minion.log.error(`Job ${jid}: ${describeError(error)}`);
    } finally {
      this.held.delete(jid);
    }
  }
}
