import { type JobOffer, type JobReturn, type OwnJob, ownJob, UnsendableError } from '@saltern/bus';
import { pack } from '@saltern/codecs';
import type { Logger } from '@saltern/config';
import { nextJid, returnerNames, withoutSecrets } from '@saltern/jobs';
import { describeError } from '@saltern/values';
import { sendable, unsentReturn } from '../jobs/execute.ts';
import { Journal } from '../jobs/journal.ts';
import { adopt } from '../jobs/supervise.ts';
import type { TaskParts } from './background-task.ts';

/** Past this, while the master is away, the oldest return makes room for the newest. */
const MAX_UNSENT = 1000;

/** What the journal has of a run whose return the master is not to hear of. */
const UNREPORTED = { fun: '', args: [], kwargs: new Map() };

const originOf = ({ schedule, call }: Omit<OwnJob, 'jid'>): string =>
  schedule !== undefined ? `schedule ${schedule}` : call.fun === 'state.repair' ? 'drift' : 'startup_states';

/** Runs the jobs that no master has asked for, and hands in their returns, in order, whenever a master is there. */
export class OwnJobs {
  private readonly journal: Journal;
  private readonly running = new Set<OwnJob>();
  /** Only ids: the returns wait in the outbox. */
  private readonly unsent: string[] = [];
  private sending?: string;

  constructor(private readonly parts: TaskParts) {
    this.journal = new Journal(parts.minion.config.settings);
    for (const jid of this.journal.jids(['own'])) {
      const job = this.recorded(jid);
      if (job && this.journal.processOf(jid)) void this.see(job, () => adopt(this.journal, jid));
      else this.send(jid);
    }
  }

  /** Takes up the returns that `salt-call` could not hand in. */
  collect(): void {
    const known = new Set([...Array.from(this.running, ({ jid }) => jid), ...this.unsent, this.sending]);
    const returned = new Set(this.journal.jids(['return']));
    for (const jid of this.journal.jids(['own'])) if (returned.has(jid) && !known.has(jid)) this.send(jid);
  }

  runningOf(schedule: string): number {
    return [...this.running].filter((job) => job.schedule === schedule).length;
  }

  start(
    wanted: Omit<OwnJob, 'jid'>,
    isReported: boolean,
    returning: Pick<JobOffer, 'returners' | 'returnerOptions'>,
  ): Promise<JobReturn | undefined> {
    const { minion, queue } = this.parts;
    const { call, schedule } = wanted;
    const jid = nextJid('own');
    const job = { ...wanted, jid, call: isReported ? withoutSecrets(call) : UNREPORTED };
    const target = minion.config.settings.id;
    this.logOf(jid).info(`Job ${jid} from ${originOf(wanted)}: ${call.fun}`);
    try {
      this.journal.recordOwn(job);
    } catch (error) {
      // It may be the job that makes room on the disk.
      this.logOf(jid).error(`The master will not hear of job ${jid}: ${describeError(error)}`);
    }
    const offer = {
      jid,
      calls: [call],
      compound: false,
      user: `minion:${target}`,
      target,
      targetType: 'glob',
      ...returning,
    };
    return this.see(job, () => queue.run(offer, { schedule }));
  }

  runStartupStates(): void {
    const { startup_states, sls_list, top_file, return: returners } = this.parts.minion.config.settings;
    const args = startup_states === 'highstate' ? [] : [startup_states === 'sls' ? sls_list : top_file];
    void this.start({ call: { fun: `state.${startup_states}`, args, kwargs: new Map() }, isKept: true }, true, {
      returners: returnerNames(returners),
    });
  }

  private async see(job: OwnJob, finish: () => Promise<JobReturn>): Promise<JobReturn | undefined> {
    const log = this.logOf(job.jid);
    this.running.add(job);
    let result: JobReturn | undefined;
    try {
      result = await finish();
      if (result.retcode !== 0) {
        log.warn(`Job ${job.jid} (${job.schedule ?? originOf(job)}) ended with status ${result.retcode}`);
        // One that was killed, or could not start, has left nothing in the outbox.
        this.journal.recordReturn(job.jid, result);
      }
    } catch (error) {
      log.error(`Job ${job.jid}: ${describeError(error)}`);
    }
    this.running.delete(job);
    if (job.call.fun === UNREPORTED.fun) this.forget(job.jid);
    else this.send(job.jid);
    return result;
  }

  private send(jid: string): void {
    if (this.unsent.push(jid) > MAX_UNSENT) {
      const oldest = this.unsent.shift() as string;
      this.logOf(oldest).warn(`Dropped the return of job ${oldest}, as ${MAX_UNSENT} newer ones wait for the master`);
      this.forget(oldest);
    }
    if (this.sending === undefined) void this.sendAll();
  }

  private async sendAll(): Promise<void> {
    for (let jid = this.unsent.shift(); jid !== undefined; jid = this.unsent.shift()) {
      this.sending = jid;
      const job = this.recorded(jid);
      try {
        if (job && job.call.fun !== UNREPORTED.fun) await this.handIn(job, await adopt(this.journal, jid));
      } catch (error) {
        this.logOf(jid).error(`Job ${jid}: ${describeError(error)}`);
      }
      this.forget(jid);
    }
    this.sending = undefined;
  }

  private async handIn(job: OwnJob, result: JobReturn): Promise<void> {
    const { link } = this.parts;
    try {
      await link.insist('ownReturn', { job, result: sendable(result, pack(job).length) });
    } catch (error) {
      if (!(error instanceof UnsendableError)) throw error;
      this.logOf(job.jid).error(`Job ${job.jid}: its return cannot be sent: ${error.message}`);
      // The fault may as well lie in the job's arguments or metadata.
      const bare = { ...job, call: { ...UNREPORTED, fun: job.call.fun }, metadata: undefined };
      await link.insist('ownReturn', { job: bare, result: unsentReturn(result, error.message) });
    }
  }

  private logOf(jid: string): Logger {
    return this.parts.minion.log.child({ jid });
  }

  private recorded(jid: string): OwnJob | undefined {
    try {
      return ownJob.safeParse(this.journal.ownJobOf(jid)).data;
    } catch (error) {
      this.logOf(jid).error(describeError(error));
      return undefined;
    }
  }

  private forget(jid: string): void {
    try {
      this.journal.forget(jid);
    } catch (error) {
      this.logOf(jid).error(`Job ${jid}: ${describeError(error)}`);
    }
  }
}
