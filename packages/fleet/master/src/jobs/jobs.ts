// A target is resolved once, and the job is stored and then offered to those minions alone. A minion claims it before
// starting, which needs no clock to keep a frozen minion from starting late. It remembers the ids that it started, so a
// restored master cannot run one again. At sign-in it names the jobs that it holds, and any other that it had claimed
// is interrupted. A job with over 1,024 targets is `creating`, and hidden, until the last of its transactions.

import type { JobReturn, RequestOf } from '@saltern/bus';
import { isOver, type JobRequest, type JobUpdate, UnavailableError } from '@saltern/client';
import { nextJid } from '@saltern/jobs';
import type { JobRow } from '@saltern/store';
import { describeError, UserError } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import type { AuditLog } from '../audit/audit-log.ts';
import { actorOf } from '../audit/deed.ts';
import { jobAttempt } from '../audit/jobs.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { isStoredInPart, withoutKeys } from '../private-keys.ts';
import { Rollout, type Target } from '../rollout/machine.ts';
import type { Plan } from '../rollout/plan.ts';
import type { Pin } from '../trees/job-pins.ts';
import type { Trees } from '../trees/trees.ts';
import { giveWay } from '../turns.ts';
import { announceBatch, announceJob, announceReturn } from './announcements.ts';
import { unpackView } from './answers.ts';
import { countedRun } from './counted-run.ts';
import { type DriverParts, JobDriver } from './driver.ts';
import { runErrand } from './errands.ts';
import type { JobOrigin } from './origin.ts';
import { assertPermitted } from './permission.ts';
import { killProbe, probe } from './probe.ts';
import type { Feed, JobNews, JobView, Steering } from './questions.ts';
import { acceptedOf, columnsOf, type Job, jobOfRow, rowOfJob, type StoredJob, targetOfRow } from './records.ts';
import { type SelectionParts, select } from './selection.ts';
import { requireJob, watchJob } from './watching.ts';

type JobsParts = Omit<DriverParts, 'probe' | 'killProbe' | 'runErrand' | 'onOver'> &
  SelectionParts & { readonly audit: AuditLog; readonly trees: Trees; readonly cluster: Cluster };

const MAX_ACTIVE_JOBS = 10_000;
/** How long a job's driver may take to say how it stands, before the store's word is taken. */
const VIEW_TIMEOUT_MS = 2000;
/** Longer than a takeover. */
const STEERING_TIMEOUT_MS = 20_000;

const STARTED: readonly unknown[] = ['running', 'silent'];
const STORE_IS_AWAY = 'The master cannot reach its store, PostgreSQL, and takes no new job until it can';

export const LOST_BY_THE_MINION: JobReturn = {
  value:
    'Minion did not return. [Interrupted]\nThe minion restarted, and no longer has the job. It may have run in part.',
  retcode: 1,
  interrupted: true,
};

/** The jobs under way, and the way in for new ones. */
export class Jobs {
  /** Since this master's start: the jobs submitted to it, and the returns that minions gave it. */
  readonly totals = { started: 0, returned: 0, failed: 0 };
  private readonly active = new Map<string, JobDriver>();
  private readonly driverParts: DriverParts;
  private readonly stopping = new AbortController();

  constructor(private readonly parts: JobsParts) {
    this.driverParts = {
      ...parts,
      probe: (...check) => probe(this, parts.presence, ...check),
      killProbe: (...check) => killProbe(this, parts.log, ...check),
      runErrand: (order) => runErrand(this, parts, order),
      onOver: (jid) => this.active.delete(jid),
    };
  }

  /** Only of the jobs that this master drives. */
  driver(jid: string): JobDriver | undefined {
    return this.active.get(jid);
  }

  drivers(): JobDriver[] {
    return [...this.active.values()];
  }

  /** Goes on with a job from what the store has of it. */
  async takeUp(row: JobRow, lease?: string): Promise<void> {
    const { records, cluster } = this.parts;
    const job = jobOfRow(row);
    const targets = (await records.targetsOf(job.jid)).map(targetOfRow);
    if (lease !== cluster.owners.lease()) return;
    const rollout = new Rollout(job.plan, targets, job.status, job.reason);
    const driver = new JobDriver(job, rollout, this.driverParts, true, lease);
    this.active.set(job.jid, driver);
    if (job.parent || isStoredInPart(job.request)) driver.handle({ type: 'stopped', reason: 'the master restarted' });
    if (!isOver(rollout.status)) driver.begin();
    for (const { minion, condition } of targets)
      if (STARTED.includes(condition)) cluster.sessions.doubt(minion, job.jid);
  }

  /**
   * The one way in which a job starts: its target is resolved once, it is stored, and it goes to those minions alone.
   * The watcher hears first that it was accepted, and then all that happens. Without a match there is no job.
   */
  async submit(
    asked: JobRequest,
    requester: Requester,
    watcher?: (update: JobUpdate) => void,
    { parent, retryOf, errandOf, pin, beforeStoring, onId }: JobOrigin = {},
  ): Promise<JobDriver | undefined> {
    const { audit, cluster } = this.parts;
    if (!(await cluster.catchUp())) throw new UnavailableError(STORE_IS_AWAY, { hint: 'Jobs that are running go on.' });
    if (this.active.size >= MAX_ACTIVE_JOBS)
      throw new UnavailableError(`The master already has ${MAX_ACTIVE_JOBS} jobs under way`);
    const wanted = { ...asked, user: requester.user, peer: requester.peer, retryOf, errandOf };
    const selection = await select(wanted, this.parts);
    const { targets, minions, missing, leftOut: undecided } = selection;
    const hasErrands = selection.plan.drain ?? selection.plan.restore;
    const plan = hasErrands ? { ...selection.plan, grantee: requester.grantee } : selection.plan;
    const actor = actorOf(requester);
    const permission = assertPermitted(requester, wanted, selection, this.parts);
    await audit.witness(permission, () => jobAttempt(actor, wanted, 'refused', selection.matched));
    const leftOut = undecided.length > 0 ? (requester.reachable?.(undecided) ?? undecided) : undefined;
    if (minions.length === 0) {
      watcher?.({ type: 'accepted', minions, leftOut, fun: '', batched: false, switched: false });
      return undefined;
    }
    const { revision, snapshot } = pin ?? (await this.pinFor(wanted, plan));
    const request = { ...wanted, revision, snapshot };
    const rollout = new Rollout(plan, targets);
    await giveWay();
    // A rollout's record names its health check.
    const record = parent ? undefined : await audit.forJob(jobAttempt(actor, wanted, 'started', minions));
    await beforeStoring?.();
    const lease = cluster.owners.lease();
    const job = await this.store({ request, plan, parent }, targets, lease, onId, record);
    const driver = new JobDriver(job, rollout, this.driverParts, false, lease);
    this.active.set(job.jid, driver);
    this.totals.started++;
    watcher?.({
      ...acceptedOf(
        job,
        targets.map(({ minion }) => minion),
      ),
      leftOut,
    });
    if (watcher) driver.watch(watcher);
    announceJob(this.parts.events, job, minions, [...missing, ...undecided]);
    announceBatch(this.parts.events, job, 'new', driver.rollout);
    if (lease === cluster.owners.lease()) driver.begin();
    else this.giveUp(driver);
    return driver;
  }

  async claim(minion: string, jid: string, canUndo?: boolean): Promise<boolean> {
    const granted = await this.parts.cluster.owners.ask(jid, { type: 'claimed', minion, canUndo });
    if (granted !== undefined) return granted === true;
    const neverRan = columnsOf({ condition: 'not_connected', failed: true });
    await this.parts.records.amendTarget(jid, minion, ['silent'], neverRan);
    return false;
  }

  /** Resolves once the return is in the store, or is known to be a repeat. */
  async takeReturn(minion: string, jid: string, result: JobReturn): Promise<void> {
    this.totals.returned++;
    if (result.retcode !== 0) this.totals.failed++;
    if (await this.parts.cluster.owners.ask(jid, { type: 'returned', minion, ...result })) return;
    const { records, events } = this.parts;
    const condition = result.interrupted ? 'interrupted' : 'returned';
    const shown = { ...result, value: withoutKeys(result.value) };
    const late = columnsOf({ condition, failed: result.retcode !== 0 }, shown);
    const row = await records.find(jid);
    if (!row) return;
    const job = jobOfRow(row);
    if (await records.amendTarget(jid, minion, ['silent'], { ...late, run: countedRun(job.request, shown) }))
      announceReturn(events, job, minion, shown);
  }

  async expectReboot(minion: string, jid: string): Promise<void> {
    await this.parts.cluster.owners.ask(jid, { type: 'rebooting', minion });
  }

  takeStarted(minion: string, { jid, pid }: RequestOf<'started'>): void {
    this.tell(jid, { type: 'started', minion, pid });
  }

  takeProgress(minion: string, { jid, ...progress }: RequestOf<'progress'>): void {
    this.tell(jid, { type: 'progress', minion, ...progress });
  }

  /** Undefined when the job has ended, and false for a minion that has no slot to release. */
  async steer(jid: string, steering: Steering): Promise<boolean | undefined> {
    return (await this.parts.cluster.owners.ask(jid, steering, STEERING_TIMEOUT_MS)) as boolean | undefined;
  }

  async view(job: StoredJob): Promise<JobView> {
    const { records } = this.parts;
    const answer =
      !isOver(job.status) &&
      (await this.parts.cluster.owners.ask(job.jid, { type: 'view' }, VIEW_TIMEOUT_MS).catch(() => {}));
    if (answer) return unpackView(job, answer);
    const { status, reason } = await requireJob(records, job.jid);
    return { job, status, reason, targets: (await records.targetsOf(job.jid)).map(targetOfRow), pids: new Map() };
  }

  /** Users' jobs, on any master. */
  async underWay(): Promise<(JobView & { readonly progress: ReturnType<Rollout['progress']> })[]> {
    const rows = (await this.parts.records.unfinished()).filter(({ parent }) => parent === null);
    return (await Promise.all(rows.map((row) => this.view(jobOfRow(row)))))
      .filter(({ status }) => !isOver(status))
      .map((view) => ({ ...view, progress: new Rollout(view.job.plan, view.targets).progress() }));
  }

  /** The jobs that a minion has started and not returned, on any master. */
  async claimedBy(minion: string): Promise<string[]> {
    const { records } = this.parts;
    return [...new Set([...(await records.runningIn(minion)), ...(await records.silentIn(minion))])];
  }

  /** The listener hears all that is not in the store by the time this resolves. Undefined when the job has ended. */
  async follow(jid: string, listener: (update: JobUpdate) => void): Promise<Feed | undefined> {
    const driver = this.liveDriver(jid);
    driver?.watch(listener);
    await this.active.get(jid)?.stored();
    if (driver) return { lost: driver.lost, stop: () => driver.unwatch(listener) };
    return this.parts.cluster.owners.follow(jid, listener);
  }

  /** Squares the masters' view with the jobs that a daemon has when it signs in here. */
  async reconcile(minion: string, held: ReadonlySet<string>): Promise<void> {
    const { records, presence, cluster } = this.parts;
    const session = presence.daemon(minion);
    if (session && !cluster.sessions.take(session, held)) return;
    this.minionCame(minion, held);
    for (const jid of await records.silentIn(minion)) {
      if (held.has(jid)) await this.killIfProbe(minion, jid);
      else cluster.sessions.reportMissing(minion, jid);
    }
  }

  /** Its daemon is ready, on any master. */
  minionCame(minion: string, held: ReadonlySet<string>): void {
    for (const driver of this.drivers()) {
      const condition = driver.rollout.target(minion)?.condition;
      if (condition === 'parked') driver.handle({ type: 'connected', minion });
      else if (!STARTED.includes(condition)) continue;
      else if (held.has(driver.job.jid)) driver.minionHolds(minion);
      else this.parts.cluster.sessions.reportMissing(minion, driver.job.jid);
    }
  }

  minionLeft(minion: string): void {
    for (const driver of this.active.values()) driver.minionLeft(minion);
  }

  abandon(): void {
    this.stopping.abort();
    for (const driver of this.active.values()) driver.abandon();
  }

  /** This master has lost its lease. */
  giveUpAll(): void {
    for (const driver of this.drivers()) this.giveUp(driver);
  }

  /** For a job that is over, the store decides: writes to it keep their order. */
  liveDriver(jid: string): JobDriver | undefined {
    const driver = this.active.get(jid);
    return driver && !isOver(driver.rollout.status) ? driver : undefined;
  }

  private async pinFor(request: JobRequest, plan: Plan): Promise<Pin> {
    const { trees, records } = this.parts;
    if (request.sameFilesAs === undefined) return trees.pin(request, plan);
    const preview = await requireJob(records, request.sameFilesAs);
    if (preview.request.user !== request.user) throw new UserError(`Job ${preview.jid} is another user's`);
    return trees.pinAgain(preview.request, 'Preview it again.');
  }

  /** Whoever submitted it goes on hearing of it. */
  private giveUp(driver: JobDriver): void {
    const { records, log } = this.parts;
    this.active.delete(driver.job.jid);
    driver.lose();
    if (!driver.isWatched()) return;
    const sink = {
      send: (update: JobUpdate) => driver.relay(update),
      drained: async () => {},
      closed: this.stopping.signal,
    };
    watchJob(driver.job.jid, this, records, sink, true).catch((error) =>
      log.child({ jid: driver.job.jid }).error(describeError(error)),
    );
  }

  private tell(jid: string, news: JobNews): void {
    const driver = this.active.get(jid);
    if (driver) driver.take(news);
    else this.parts.cluster.owners.tell(jid, news);
  }

  /** A health check that fell silent was written off, and its rollout has gone on without it. */
  private async killIfProbe(minion: string, jid: string): Promise<void> {
    // A damaged row must not keep its minion from signing in.
    const row = await this.parts.records.find(jid).catch(() => undefined);
    if (row?.parent) this.driverParts.killProbe(jobOfRow(row), minion);
  }

  private async store(
    job: Pick<Job, 'request' | 'plan' | 'parent'>,
    targets: readonly Target[],
    lease?: string,
    onId?: JobOrigin['onId'],
    record?: Awaited<ReturnType<AuditLog['forJob']>>,
  ): Promise<Job> {
    const rows = targets.map((target, position) =>
      Object.assign(columnsOf(target), { minion: target.minion, batch_group: target.group, position }),
    );
    for (;;) {
      const [jid, createdMs] = [nextJid('job'), Date.now()];
      if (onId) await onId(jid);
      if (await this.parts.records.create(rowOfJob({ ...job, jid, createdMs }), rows, lease, record?.(jid)))
        return { ...job, jid, createdMs };
      const { cluster } = this.parts;
      if (!(await cluster.catchUp()) || lease !== cluster.owners.lease()) throw new UnavailableError(STORE_IS_AWAY);
    }
  }
}
