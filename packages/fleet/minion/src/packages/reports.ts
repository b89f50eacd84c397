import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { ConnectionError, type RequestOf } from '@saltern/bus';
import { Child } from '@saltern/channel';
import { messageOf, timerMs } from '@saltern/values';
import type { OwnCodeCalls } from '../grains/process.ts';
import type { TaskParts } from '../schedule/background-task.ts';

const LISTING_TIMEOUT_MS = 120_000;
const RETRY_MS = 300_000;

/** What a transaction of dpkg or rpm writes, and a query does not. */
const DATABASE_FILES = [
  '/var/lib/dpkg/status',
  '/var/lib/dpkg/updates',
  ...['/var/lib/rpm', '/usr/lib/sysimage/rpm'].flatMap((folder) =>
    ['rpmdb.sqlite', 'rpmdb.sqlite-wal', 'Packages', 'Packages.db'].map((name) => `${folder}/${name}`),
  ),
];

/** Empty on a host with neither database. */
function databaseStamp(): string {
  const stamps = DATABASE_FILES.flatMap((path) => {
    const status = statSync(path, { throwIfNoEntry: false });
    return status?.size ? `${path} ${status.ino} ${status.size} ${status.mtimeMs}` : [];
  });
  return stamps.length === 0 ? '' : createHash('sha256').update(stamps.join()).digest('base64');
}

/** Tells the master of the installed packages whenever their database is not as at the master's report. It keeps none. */
export class PackageReports {
  /** That of the master's report, or empty. Absent while no master takes reports. */
  #masterStamp?: string;
  readonly #timer?: NodeJS.Timeout;
  #child?: Child<OwnCodeCalls>;
  #isLooking = false;
  #failure?: { readonly stamp?: string; readonly retryAt: number };

  constructor(private readonly parts: TaskParts) {
    const everyMs = parts.minion.config.settings.package_report_interval * 1000;
    if (everyMs > 0) this.#timer = setInterval(() => this.#look(), timerMs(everyMs)).unref();
  }

  signedIn(masterStamp: string | undefined): void {
    this.#masterStamp = masterStamp;
    this.#failure = undefined;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#masterStamp = undefined;
    void this.#child?.kill();
  }

  async #look(): Promise<void> {
    if (this.#isLooking || this.#masterStamp === undefined) return;
    this.#isLooking = true;
    let stamp: string | undefined;
    try {
      // Before the listing, so that a change meanwhile is reported too.
      stamp = databaseStamp();
      const hasJustFailed = this.#failure?.stamp === stamp && performance.now() < this.#failure.retryAt;
      if (stamp !== this.#masterStamp && !hasJustFailed)
        await this.#send(stamp, stamp ? await this.#list() : undefined);
    } catch (error) {
      await this.#giveUp(stamp, error);
    } finally {
      this.#isLooking = false;
    }
  }

  /** The master must not go on showing the packages of before. */
  async #giveUp(stamp: string | undefined, error: unknown): Promise<void> {
    if (this.#masterStamp === undefined) return;
    const isNews = !this.#failure || this.#failure.stamp !== stamp;
    this.#failure = { stamp, retryAt: performance.now() + RETRY_MS };
    if (error instanceof ConnectionError) return;
    if (isNews) this.parts.minion.log.warn(`The installed packages cannot be reported: ${messageOf(error)}`);
    if (this.#masterStamp) await this.#send('').catch(() => {});
  }

  async #send(stamp: string, installed?: RequestOf<'packages'>['installed']): Promise<void> {
    if (this.#masterStamp === undefined) return;
    await this.parts.link.request('packages', { stamp, installed });
    this.#masterStamp = stamp;
  }

  async #list(): Promise<RequestOf<'packages'>['installed']> {
    const { config, grains } = this.parts.minion;
    const base = await grains.base().catch(() => null);
    const child = new Child<OwnCodeCalls>(this.parts.grainsCommand);
    this.#child = child;
    try {
      const found = await child.call('packages', [config.given, base], { ms: LISTING_TIMEOUT_MS });
      return found ? { manager: found[0], list: found[1] } : undefined;
    } finally {
      child.close(LISTING_TIMEOUT_MS);
      this.#child = undefined;
    }
  }
}
