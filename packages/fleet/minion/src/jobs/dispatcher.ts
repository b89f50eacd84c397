import { type JobOffer, type JobReturn, UnsendableError } from '@saltern/bus';
import { BUILT_IN_RETURNERS, returnerNames } from '@saltern/jobs';
import { Registry, syncedElsewhere } from '@saltern/registry';
import { builtInHasFlag, createBuiltInCatalog, hasUserModule, type MinionParts } from '@saltern/runtime';
import { describeError, messageOf } from '@saltern/values';
import type { AssembledMinion } from '../assemble.ts';
import type { DaemonLink } from '../remote/daemon-link.ts';
import { afterSigningIn } from './cut-off.ts';
import { execute, failedReturn, sendable, unsentReturn } from './execute.ts';
import { Journal } from './journal.ts';
import type { JobQueue } from './queue.ts';
import { afterReboot } from './reboot.ts';
import { StartedJobs } from './started-jobs.ts';
import { adopt } from './supervise.ts';

const CLAIM_INLINE_AFTER_MS = 1000;

const REPEAT: JobReturn = {
  value: 'Minion did not return. [Interrupted]\nIt has started this job before, which the master no longer knows.',
  retcode: 1,
  interrupted: true,
  isRepeat: true,
};

/** Takes the master's offers and sees each job through, to the moment when the master has stored its return. */
export class JobDispatcher {
  private readonly held = new Set<string>();
  /** Offers that came again while their job was held. */
  private readonly offeredAgain = new Map<string, JobOffer>();
  private readonly journal: Journal;
  private readonly started: StartedJobs;
  private readonly builtIn: MinionParts;

  constructor(
    private readonly minion: AssembledMinion,
    private readonly link: Pick<DaemonLink, 'request' | 'insist'>,
    private readonly queue: JobQueue,
  ) {
    this.journal = new Journal(minion.config.settings);
    this.started = new StartedJobs(minion.config.settings.data_dir);
    this.builtIn = { ...minion, catalog: createBuiltInCatalog() };
    const own = new Set(this.journal.jids(['own']));
    for (const jid of this.journal.jids(['job', 'return', 'reboot', 'duty']))
      if (!own.has(jid)) void this.see(jid, () => adopt(this.journal, jid).then(sendable));
  }

  /** The jobs whose returns the master may still expect from this minion. */
  heldJobs(): string[] {
    return [...this.held];
  }

  take(offer: JobOffer): void {
    const { config, log } = this.minion;
    if (this.held.has(offer.jid)) {
      this.offeredAgain.set(offer.jid, offer);
      return;
    }
    log
      .child({ jid: offer.jid })
      .info(`Job ${offer.jid} from ${offer.user}: ${offer.calls.map(({ fun }) => fun).join(', ')}`);
    const job = { ...offer, returners: returnerNames(offer.returners, config.settings.return) };
    if (this.isInline(job)) void this.answerInline(job);
    else void this.see(job.jid, () => this.claimAndRun(job));
  }

  /** Whether it needs no process, which returners and any of the tree's code do. */
  private isInline({ calls, returners }: JobOffer): boolean {
    const { settings } = this.minion.config;
    if (!calls.every(({ fun }) => builtInHasFlag(fun, 'inDaemon'))) return false;
    if (hasUserModule(settings, ...calls.map(({ fun }) => fun.split('.')[0] as string))) return false;
    const own = new Registry('returners', { tree: syncedElsewhere(settings, 'returners', () => true) }, settings);
    return !returners?.some((name) => BUILT_IN_RETURNERS.some((ours) => ours === name) || own.find(name));
  }

  private async answerInline(offer: JobOffer): Promise<void> {
    const { jid } = offer;
    const parts = { ...this.builtIn, log: this.minion.log.child({ jid }) };
    const executing = execute(parts, offer);
    // One that waits for the master's renders claims its job after all, or it would be taken for undelivered.
    let isClaimed = false;
    const claim = setTimeout(() => {
      isClaimed = true;
      void this.see(jid, () =>
        this.link.insist('claim', { jid }).then(({ granted }) => (granted ? executing : undefined)),
      );
    }, CLAIM_INLINE_AFTER_MS);
    const result = await executing;
    clearTimeout(claim);
    if (!isClaimed) await this.link.request('return', { jid, result }).catch(() => {});
    if (offer.returners) await (await import('./returners.ts')).sendToReturners(parts, offer, result);
  }

  private async claimAndRun(offer: JobOffer): Promise<JobReturn | undefined> {
    const { jid } = offer;
    const canUndo = this.minion.config.settings.undo_max_runs > 0;
    if (!(await this.link.insist('claim', { jid, canUndo })).granted) return undefined;
    if (!this.started.add(jid)) return REPEAT;
    try {
      if (offer.cutOffMs !== undefined) this.journal.recordDuty(jid, { withinMs: offer.cutOffMs, user: offer.user });
    } catch (error) {
      return failedReturn(
        `The job was not run, as the minion cannot note that it may have to undo it: ${messageOf(error)}`,
      );
    }
    const onStarted = (pid: number): void => void this.link.request('started', { jid, pid }).catch(() => {});
    return this.queue.run(offer, { onStarted });
  }

  /** A return waits for the reboot that its job has announced, and for the minion to sign in again if it is to. */
  private async whenDecided(jid: string, ended: JobReturn): Promise<JobReturn> {
    const { minion, queue, journal } = this;
    const result = await afterReboot(journal, jid, ended);
    if (!journal.hasDuty(jid)) return result;
    return sendable(await afterSigningIn(minion, queue, journal, jid, result));
  }

  private async handIn(jid: string, result: JobReturn): Promise<void> {
    try {
      await this.link.insist('return', { jid, result });
    } catch (error) {
      if (!(error instanceof UnsendableError)) throw error;
      this.minion.log.child({ jid }).error(`Job ${jid}: its return cannot be sent: ${error.message}`);
      await this.link.insist('return', { jid, result: unsentReturn(result, error.message) });
    }
  }

  private async see(jid: string, finish: () => Promise<JobReturn | undefined>): Promise<void> {
    this.held.add(jid);
    let isRefused = false;
    try {
      const result = await finish();
      isRefused = result === undefined;
      if (result) await this.handIn(jid, await this.whenDecided(jid, result));
      this.journal.forget(jid);
    } catch (error) {
      this.minion.log.child({ jid }).error(`Job ${jid}: ${describeError(error)}`);
    }
    const again = this.offeredAgain.get(jid);
    this.held.delete(jid);
    this.offeredAgain.delete(jid);
    // The master had changed its mind while its refusal was on the way.
    if (again && isRefused) this.take(again);
  }
}
