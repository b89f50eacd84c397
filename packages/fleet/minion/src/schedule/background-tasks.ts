import { existsSync, type FSWatcher, readdirSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import { ConnectionError, type ReplyOf } from '@saltern/bus';
import { DRIFT_NOTE, driftPlace } from '@saltern/changes';
import { superviseEngines } from '@saltern/runtime';
import { describeError, type Mapping } from '@saltern/values';
import type { DriftWatch } from '../drift/watch.ts';
import { Journal } from '../jobs/journal.ts';
import { PackageReports } from '../packages/reports.ts';
import { RESTRICTIONS_NOTE } from '../restrictions.ts';
import type { BackgroundTask, TaskParts } from './background-task.ts';
import { notePillar, SECTIONS } from './from-pillar.ts';
import type { OwnJobs } from './own-jobs.ts';

type Section = (typeof SECTIONS)[number];

/** For a machine that is out of inotify watches. */
const POLL_MS = 10_000;
const NOTE = /^(schedule|beacons)\.(\w+)$/;

/** What a daemon does by itself. Each part is loaded only once there is something for it to do. */
export class BackgroundTasks {
  private readonly started = new Map<Section, Promise<BackgroundTask>>();
  private readonly packages: PackageReports;
  private readonly watcher?: FSWatcher;
  private poll?: NodeJS.Timeout;
  private ownJobs?: Promise<OwnJobs>;
  private engines?: Promise<() => Promise<void>>;
  private drift?: Promise<DriftWatch>;
  /** What the master said at the last sign-in. */
  private hasDrift?: boolean;
  private grainsSeen?: Mapping;
  private hasSignedIn = false;
  private isStopped = false;

  constructor(private readonly parts: TaskParts) {
    const { settings } = parts.minion.config;
    this.packages = new PackageReports(parts);
    for (const name of this.notes()) rmSync(join(settings.sock_dir, name), { force: true });
    const startPolling = (): void => {
      this.poll ??= setInterval(() => this.refreshAll(), POLL_MS).unref();
    };
    try {
      this.watcher = watch(settings.sock_dir, { persistent: false }, (_event, name) => {
        const [, section, kind] = NOTE.exec(name ?? '') ?? [];
        if (section && kind !== 'status') this.refresh(section as Section);
        else if (name === DRIFT_NOTE) this.withDrift((drift) => drift.check('all'));
        else if (name === RESTRICTIONS_NOTE) this.withDrift((drift) => drift.reconsider());
      }).on('error', startPolling);
    } catch {
      startPolling();
    }
    this.collectOwnJobs();
    this.refreshAll();
  }

  signedIn({ fromPillar = new Map(), hasDrift, packageStamp }: ReplyOf<'ready'>): void {
    const { config, grains } = this.parts.minion;
    const isFirst = !this.hasSignedIn;
    this.hasSignedIn = true;
    this.hasDrift = hasDrift;
    this.withDrift((drift) => drift.signedIn(hasDrift));
    this.packages.signedIn(packageStamp);
    notePillar(config.settings, fromPillar);
    this.collectOwnJobs();
    this.refreshAll();
    if (isFirst)
      grains.current().then(
        (current) => (this.grainsSeen = current),
        () => {},
      );
    if (isFirst && config.settings.startup_states)
      this.attempt(async () => (await this.loadOwnJobs()).runStartupStates());
    if (isFirst && config.settings.engines.length > 0)
      this.engines = superviseEngines(config, this.parts.minion.log, this.parts.grainsCommand);
  }

  /** The master compiles the pillar again for new grains, with no job here that would see it. */
  followGrains(): void {
    const { grains, upstream } = this.parts.minion;
    this.withDrift((drift) => drift.reconsider());
    if (!this.hasSignedIn) return;
    this.attempt(async () => {
      const current = await grains.current().catch(() => this.grainsSeen);
      if (current === this.grainsSeen) return;
      this.grainsSeen = current;
      await upstream.pillar({}, 'kept');
    });
  }

  stop(): void {
    this.isStopped = true;
    this.watcher?.close();
    clearInterval(this.poll);
    this.packages.stop();
    this.attempt(async () => (await this.drift)?.stop());
    this.attempt(async () => (await this.engines)?.());
    for (const task of this.started.values()) this.attempt(async () => (await task).stop());
  }

  private notes(): string[] {
    return readdirSync(this.parts.minion.config.settings.sock_dir).filter((name) => NOTE.test(name));
  }

  private refreshAll(): void {
    for (const section of SECTIONS) this.refresh(section);
    this.withDrift(() => {});
  }

  private refresh(section: Section): void {
    const { settings } = this.parts.minion.config;
    const isEarly = section === 'schedule' ? settings.scheduler_before_connect : settings.beacons_before_connect;
    if (!this.hasSignedIn && !isEarly) return;
    this.attempt(async () => {
      if (!this.started.has(section)) {
        if (settings[section].size === 0 && !this.notes().some((name) => name.startsWith(section))) return;
        this.started.set(section, this.load(section));
      }
      const task = await this.started.get(section);
      if (!this.isStopped) await task?.refresh();
    });
  }

  private async load(section: Section): Promise<BackgroundTask> {
    if (section === 'beacons') return new (await import('../beacons/beacons.ts')).Beacons(this.parts);
    const { MinionSchedule } = await import('./minion-schedule.ts');
    return new MinionSchedule(this.parts.minion, await this.loadOwnJobs());
  }

  /** The watch starts, with a check of its own, once something has been applied or the master has drift to clear. */
  private withDrift(act: (drift: DriftWatch) => void): void {
    if (this.isStopped) return;
    if (this.drift) this.attempt(async () => act(await (this.drift as Promise<DriftWatch>)));
    else if (this.hasDrift || existsSync(driftPlace(this.parts.minion.config.settings).baseline)) {
      this.drift = this.loadDrift();
      this.withDrift((drift) => this.hasSignedIn && drift.signedIn(this.hasDrift));
    }
  }

  private async loadDrift(): Promise<DriftWatch> {
    const { DriftWatch } = await import('../drift/watch.ts');
    return new DriftWatch(this.parts, async (kwargs) =>
      (await this.loadOwnJobs()).start({ call: { fun: 'state.repair', args: [], kwargs }, isKept: true }, true, {}),
    );
  }

  private collectOwnJobs(): void {
    if (new Journal(this.parts.minion.config.settings).jids(['own']).length > 0)
      this.attempt(async () => (await this.loadOwnJobs()).collect());
  }

  private loadOwnJobs(): Promise<OwnJobs> {
    this.ownJobs ??= import('./own-jobs.ts').then(({ OwnJobs }) => new OwnJobs(this.parts));
    return this.ownJobs;
  }

  private attempt(work: () => Promise<unknown>): void {
    work().catch((error) => {
      if (!(error instanceof ConnectionError)) this.parts.minion.log.error(describeError(error));
    });
  }
}
