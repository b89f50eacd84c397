import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionError, type DriftedState, type JobReturn } from '@saltern/bus';
import { driftPlace } from '@saltern/changes';
import { Child } from '@saltern/channel';
import { pack } from '@saltern/codecs';
import { lockHolder } from '@saltern/disk';
import { type Mapping, mapping, messageOf, str, timerMs } from '@saltern/values';
import type { OwnCodeCalls } from '../grains/process.ts';
import type { TaskParts } from '../schedule/background-task.ts';
import { bounded } from './bounded.ts';
import type { Finding, Findings } from './survey.ts';
import { WatchedPaths } from './watched-paths.ts';

const CHECK_TIMEOUT_MS = 600_000;
const RUN_POLL_MS = 100;
const RETRY_MS = 10_000;
/** A file that never rests gets this many checks at once, and then one every `STEADY_CHECK_MS`. */
const CHECKS_AT_ONCE = 30;
const STEADY_CHECK_MS = 10_000;
const NOTHING: Findings = [[], [], []];

type Scope = 'files' | 'all';

/** Checks for drift when a managed file changes and at each interval, tells the master, and starts repairs. */
export class DriftWatch {
  readonly #paths: WatchedPaths;
  #found = new Map<string, { readonly finding: Finding; readonly sinceMs: number }>();
  #due?: Scope;
  #isWorking = false;
  #hasChecked = false;
  #hasSignedIn = false;
  #isStopped = false;
  #interval?: NodeJS.Timeout;
  #child?: Child<OwnCodeCalls>;
  #restedAtMs = 0;
  /** What the master has, packed. Absent for a master that takes no reports. */
  #reported?: { states?: Buffer };
  #reporting = Promise.resolve();
  #complaints = new Set<string>();

  constructor(
    private readonly parts: TaskParts,
    private readonly runRepair: (kwargs: Mapping) => Promise<JobReturn | undefined>,
  ) {
    let hasWarned = false;
    this.#paths = new WatchedPaths({
      onChange: () => this.check('files'),
      onUnwatched(folder, code) {
        const cause = code === 'ENOSPC' ? 'raise the sysctl fs.inotify.max_user_watches' : code;
        if (!hasWarned)
          parts.minion.log.warn(
            `Drift in ${folder}, and perhaps elsewhere, is seen only every drift_interval: ${cause}`,
          );
        hasWarned = true;
      },
    });
    this.check('all');
  }

  check(scope: Scope): void {
    if (this.#due !== 'all') this.#due = scope;
    if (!this.#isWorking) void this.#work();
  }

  /** `hasDrift` is whether the master has any of this minion's. An older master says nothing. */
  signedIn(hasDrift: boolean | undefined): void {
    this.#reported = hasDrift === undefined ? undefined : { states: hasDrift ? undefined : pack([]) };
    if (!this.#hasSignedIn) this.reconsider();
    this.#hasSignedIn = true;
    this.#report();
  }

  /** A blackout or `state.disable` may have ended. */
  reconsider(): void {
    if (this.#found.size > 0) this.check('all');
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#interval);
    this.#paths.stop();
    void this.#child?.kill();
  }

  async #work(): Promise<void> {
    this.#isWorking = true;
    let mayRepair = true;
    while (this.#due && !this.#isStopped) {
      try {
        await this.#waitForTurn();
        const scope: Scope = this.#due;
        this.#due = undefined;
        if (scope === 'all') this.#startInterval();
        this.#take(await this.#survey(scope), scope);
        mayRepair = !mayRepair || (await this.#repair());
      } catch (error) {
        if (!this.#isStopped) this.#complain([`The check for drift failed: ${messageOf(error)}`]);
      }
    }
    this.#isWorking = false;
  }

  async #waitForTurn(): Promise<void> {
    const now = performance.now();
    this.#restedAtMs = Math.max(this.#restedAtMs, now) + STEADY_CHECK_MS;
    await sleep(Math.max(0, this.#restedAtMs - now - CHECKS_AT_ONCE * STEADY_CHECK_MS), undefined, { ref: false });
    const { moves } = driftPlace(this.parts.minion.config.settings);
    const isHeld = (name: string): boolean => name.endsWith('.before') && !!lockHolder(join(moves, name.slice(0, -7)));
    const isMoving = (): boolean => {
      try {
        return readdirSync(moves).some(isHeld);
      } catch {
        return false;
      }
    };
    while (isMoving()) await sleep(RUN_POLL_MS, undefined, { ref: false });
  }

  #startInterval(): void {
    const everyMs = this.parts.minion.config.settings.drift_interval * 1000 * (0.9 + Math.random() / 5);
    clearTimeout(this.#interval);
    if (everyMs > 0) this.#interval = setTimeout(() => this.check('all'), timerMs(everyMs)).unref();
  }

  async #survey(scope: Scope): Promise<Findings> {
    const { config, grains } = this.parts.minion;
    const base = await grains.base().catch(() => undefined);
    if (this.#isStopped || !existsSync(driftPlace(config.settings).baseline)) return NOTHING;
    const child = new Child<OwnCodeCalls>(this.parts.grainsCommand);
    this.#child = child;
    try {
      return await child.call('drift', [config.given, base ?? null, scope === 'files'], { ms: CHECK_TIMEOUT_MS });
    } finally {
      child.close(RETRY_MS);
      this.#child = undefined;
    }
  }

  #take([found, unsure, watched]: Findings, scope: Scope): void {
    if (this.#isStopped) return;
    const before = this.#found;
    const doubted = new Set(unsure.map(([key]) => key));
    const stands = ([key, , , isOfFiles]: Finding): boolean => doubted.has(key) || (scope === 'files' && !isOfFiles);
    const standing = Array.from(before.values(), ({ finding }) => finding).filter(stands);
    const all = [
      ...found,
      ...standing.map(([key, place, shown, isOfFiles]): Finding => [key, place, shown, isOfFiles, false]),
    ];
    all.sort(([, one], [, other]) => one - other);
    this.#found = new Map(
      all.map((finding) => [finding[0], { finding, sinceMs: before.get(finding[0])?.sinceMs ?? Date.now() }]),
    );
    this.#hasChecked = true;
    if (scope === 'all') this.#complain(unsure.map(([, why]) => why));
    this.#paths.follow(watched);
    this.#report();
  }

  /** False after a job that repaired nothing, so that the check which follows does not start it again. */
  async #repair(): Promise<boolean> {
    const due = Array.from(this.#found.values(), ({ finding }) => finding).filter((finding) => finding[4]);
    // What pillar forbids is known from the first sign-in on.
    if (due.length === 0 || this.#isStopped || !this.#hasSignedIn) return true;
    const areFiles = due.every(([, , , isOfFiles]) => isOfFiles);
    const ids = [...new Set(due.map(([, , shown]) => str(shown.get('id') ?? '')))];
    // A list is split at its commas, and a long ID has been cut.
    const canName = areFiles && ids.every((id) => /^[^,\s][^,]{0,150}$/.test(id) && id === id.trim());
    const result = await this.runRepair(mapping({ ids: canName ? ids : undefined }));
    this.check(areFiles ? 'files' : 'all');
    return result?.value instanceof Map && result.value.size > 0 && !result.isPreview;
  }

  #report(): void {
    this.#reporting = this.#reporting.then(async () => {
      const reported = this.#reported;
      if (reported === undefined || !this.#hasChecked || this.#isStopped) return;
      const found = [...this.#found.values()];
      const shown = bounded(found.map(({ finding: [key, , state] }) => new Map(state).set('key', key)));
      const packed = pack(shown);
      if (reported.states?.equals(packed)) return;
      const states = shown.map((state, index) => ({
        ...Object.fromEntries(state),
        ageMs: Math.max(0, Date.now() - (found[index]?.sinceMs ?? 0)),
      }));
      reported.states = undefined;
      try {
        await this.parts.link.request('drift', { states: states as DriftedState[] });
        reported.states = packed;
      } catch (error) {
        // After a lost session, the next sign-in sends it.
        if (error instanceof ConnectionError) return;
        this.#complain([`The master did not take the report of drift: ${messageOf(error)}`]);
        setTimeout(() => this.#report(), RETRY_MS).unref();
      }
    });
  }

  /** A cause is logged when it arises, not at every check. */
  #complain(messages: readonly string[]): void {
    for (const message of messages) if (!this.#complaints.has(message)) this.parts.minion.log.warn(message);
    this.#complaints = new Set(messages);
  }
}
