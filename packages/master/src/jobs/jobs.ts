import type { JobReturn, RequestOf } from '@saltern/bus';
import { type Call, isOver, type JobRequest, type JobUpdate } from '@saltern/client';
import { jidAt, UserError } from '@saltern/data';
import { type Asker, trusted } from '../access/asker.ts';
import type { Trees } from '../git/trees.ts';
import { Rollout, type Target } from '../rollout/machine.ts';
import { announceBatch, announceJob, announceReturn } from './announcements.ts';
import { type DriverParts, JobDriver } from './driver.ts';
import { type Probed, probedOf } from './health-check.ts';
import { acceptedOf, columnsOf, holdsSecrets, type Job, jobOfRow, rowOfJob, targetOfRow } from './records.ts';
import { type SelectionParts, select } from './selection.ts';

export type JobsParts = Omit<DriverParts, 'probe' | 'onOver'> & SelectionParts & { readonly trees: Trees };

const MAX_ACTIVE_JOBS = 10_000;

const LOST_BY_THE_MINION: JobReturn = {
  value:
    'Minion did not return. [Interrupted]\nThe minion restarted, and no longer has the job. It may have run in part.',
  retcode: 1,
  interrupted: true,
};

/** The jobs under way, and the way in for new ones. */
export class Jobs {
  private readonly active = new Map<string, JobDriver>();
  private readonly driverParts: DriverParts;
  private lastMicroseconds = 0;

  constructor(private readonly parts: JobsParts) {
    this.driverParts = {
      ...parts,
      probe: (...probe) => this.probe(...probe),
      onOver: (jid) => this.active.delete(jid),
    };
  }

  driver(jid: string): JobDriver | undefined {
    return this.active.get(jid);
  }

  drivers(): JobDriver[] {
    return [...this.active.values()];
  }

  /** Takes up the jobs that the last master left unfinished. */
  async recover(): Promise<void> {
    for (const row of await this.parts.records.unfinished()) {
      const job = jobOfRow(row);
      const targets = (await this.parts.records.targetsOf(job.jid)).map(targetOfRow);
      const rollout = new Rollout(job.plan, targets, job.status, job.reason);
      const driver = new JobDriver(job, rollout, this.driverParts, true);
      this.active.set(job.jid, driver);
      if (job.parent || holdsSecrets(job.request)) driver.handle({ type: 'stopped', reason: 'the master restarted' });
      if (!isOver(rollout.status)) driver.begin();
    }
  }

  /**
   * The one way in which a job starts: its target is resolved once, it is stored, and it goes to those minions alone.
   * The watcher hears first that it was accepted, and then all that happens. Without a match there is no job.
   */
  async submit(
    asked: JobRequest,
    asker: Asker,
    watcher?: (update: JobUpdate) => void,
    parent?: string,
  ): Promise<JobDriver | undefined> {
    if (this.active.size >= MAX_ACTIVE_JOBS)
      throw new UserError(`The master already has ${MAX_ACTIVE_JOBS} jobs under way`);
    const request = { ...asked, user: asker.user, revision: this.parts.trees.pin() };
    const { plan, targets, minions, missing } = select(request, this.parts);
    asker.assertMayRun([...request.calls, ...(request.healthCheck ? [request.healthCheck] : [])], minions);
    if (minions.length === 0) return undefined;
    const job = await this.store({ request, plan, parent }, targets);
    const driver = new JobDriver(job, new Rollout(plan, targets), this.driverParts, false);
    this.active.set(job.jid, driver);
    watcher?.(
      acceptedOf(
        job,
        targets.map(({ minion }) => minion),
      ),
    );
    if (watcher) driver.watch(watcher);
    announceJob(this.parts.events, job, minions, missing);
    announceBatch(this.parts.events, job, 'new', driver.rollout);
    driver.begin();
    return driver;
  }

  async claim(minion: string, jid: string): Promise<boolean> {
    const driver = this.liveDriver(jid);
    if (!driver) {
      await this.parts.records.amendTarget(
        jid,
        minion,
        ['silent'],
        columnsOf({ condition: 'not_connected', failed: true }),
      );
      return false;
    }
    driver.handle({ type: 'claimed', minion });
    const granted = driver.rollout.target(minion)?.condition === 'running';
    await driver.stored();
    return granted;
  }

  /** Resolves once the return is in the store, or is known to be a repeat. */
  async takeReturn(minion: string, jid: string, result: JobReturn): Promise<void> {
    const { retcode, interrupted = false } = result;
    const driver = this.liveDriver(jid);
    if (driver) {
      driver.handle({ type: 'returned', minion, failed: retcode !== 0, interrupted }, result);
      await driver.stored();
      return;
    }
    const late = columnsOf({ condition: interrupted ? 'interrupted' : 'returned', failed: retcode !== 0 }, result);
    const row =
      (await this.parts.records.amendTarget(jid, minion, ['silent'], late)) && (await this.parts.records.find(jid));
    if (row) announceReturn(this.parts.events, jobOfRow(row), minion, result);
  }

  takeProgress(minion: string, { jid, ...progress }: RequestOf<'progress'>): void {
    const driver = this.active.get(jid);
    if (driver?.rollout.target(minion)?.condition === 'running') driver.tell({ type: 'progress', minion, ...progress });
  }

  /** Squares the master's view with the jobs that a daemon has when it signs in. */
  async reconcile(minion: string, held: ReadonlySet<string>): Promise<void> {
    for (const driver of this.drivers()) {
      const condition = driver.rollout.target(minion)?.condition;
      if (condition === 'parked') driver.handle({ type: 'connected', minion });
      else if (condition !== 'running' && condition !== 'silent') continue;
      else if (held.has(driver.job.jid)) driver.minionHolds(minion);
      else driver.handle({ type: 'returned', minion, failed: true, interrupted: true }, LOST_BY_THE_MINION);
    }
    const lost = (await this.parts.records.silentIn(minion)).filter((jid) => !held.has(jid));
    for (const jid of lost) void this.takeReturn(minion, jid, LOST_BY_THE_MINION);
  }

  minionLeft(minion: string): void {
    for (const driver of this.active.values()) driver.minionLeft(minion);
  }

  abandon(): void {
    for (const driver of this.active.values()) driver.abandon();
  }

  /** For a job that is over, the store decides: writes to it keep their order. */
  private liveDriver(jid: string): JobDriver | undefined {
    const driver = this.active.get(jid);
    return driver && !isOver(driver.rollout.status) ? driver : undefined;
  }

  private async store(job: Pick<Job, 'request' | 'plan' | 'parent'>, targets: readonly Target[]): Promise<Job> {
    const rows = targets.map((target, position) => ({
      minion: target.minion,
      batch_group: target.group,
      position,
      ...columnsOf(target),
    }));
    for (;;) {
      const createdMs = Date.now();
      this.lastMicroseconds = Math.max(this.lastMicroseconds + 1, createdMs * 1000);
      const jid = jidAt(Math.floor(this.lastMicroseconds / 1000), this.lastMicroseconds % 1000);
      if (await this.parts.records.create(rowOfJob({ ...job, jid, createdMs }), rows))
        return { ...job, jid, createdMs };
    }
  }

  private probe({ jid, request }: Job, minion: string, call: Call, signal: AbortSignal): Promise<Probed> {
    const check = {
      target: [minion],
      targetType: 'list',
      calls: [call],
      compound: false,
      user: request.user,
      batchSafeLimit: 0,
    };
    return new Promise((resolve) => {
      const fail = (): void => resolve({ passed: false, said: 'it did not answer' });
      signal.addEventListener('abort', fail);
      const watcher = (update: JobUpdate): void => {
        if (update.type === 'target' && update.condition === 'returned') resolve(probedOf(update));
        else if (update.type === 'status') fail();
      };
      this.submit(check, trusted(request.user), watcher, jid).then((driver) => driver ?? fail(), fail);
    });
  }
}
