import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { GitSources, loadGit, Mirror, Outcome, Revision } from '@saltern/tree';
import { describeError, timerMs, UserError } from '@saltern/values';
import type { JobPins } from '../trees/job-pins.ts';
import type { TreesParts } from '../trees/parts.ts';
import { type Named, PinnedRevisions } from './pinned-revisions.ts';

const CHANNEL = 'saltern_git';
const HOUR_MS = 3_600_000;
/** How long the daemon's start waits for a remote, with a last good tree and without one. */
const [WAIT_AT_START_MS, WAIT_AT_FIRST_START_MS] = [2000, 20_000];

/** Keeps the master's git remotes up to date, and has the commits of any job that a minion asks about. */
export class GitService {
  readonly sources: GitSources;
  current: Named;
  private readonly stopping = new AbortController();
  private readonly self = randomUUID();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly timers: NodeJS.Timeout[] = [];
  /** For each mirror, the fetch that is running or last ran, and one that waits behind it. */
  private readonly fetches = new Map<Mirror, { last: Promise<unknown>; waiting?: Promise<Outcome> }>();
  /** Another master has found a change in these, which this one could not fetch. */
  private readonly behind = new Set<Mirror>();
  readonly revisions = new PinnedRevisions({
    read: (id) => this.read(id),
    obtain: async (revision) => {
      const each = Array.from(this.sources.mirrors.keys(), (mirror) => this.track(this.obtain(mirror, revision)));
      return (await Promise.all(each)).every(Boolean);
    },
  });
  private saved?: { readonly id: string; readonly atMs: number };

  constructor(
    private readonly parts: TreesParts,
    private readonly pins: JobPins,
    private readonly git: Awaited<ReturnType<typeof loadGit>>,
  ) {
    this.sources = new git.GitSources(parts.settings, parts.log, this.stopping.signal);
    this.current = this.newest();
  }

  async start(): Promise<void> {
    const mirrors = [...this.sources.mirrors.keys()];
    const follow = (mirror: Mirror): void => void this.track(this.fetch(mirror));
    const catchUp = async (mirror: Mirror): Promise<void> => {
      if ((await this.track(this.fetch(mirror))) === 'failed') this.behind.add(mirror);
    };
    await this.parts.cluster.listen(CHANNEL, {
      onNotice: (payload) => {
        const [sender, key] = payload.split(' ');
        if (sender !== this.self) mirrors.filter((mirror) => mirror.key === key).forEach(catchUp);
      },
      onResumed: () => mirrors.forEach(follow),
    });
    for (const [mirror, { access }] of this.sources.mirrors) {
      this.every(timerMs(access.intervalSeconds * 1000), () => this.update(mirror));
    }
    this.every(HOUR_MS, () => this.tidy());
    const first = mirrors.map((mirror) => {
      const timeout = sleep(mirror.refs() ? WAIT_AT_START_MS : WAIT_AT_FIRST_START_MS, null, { ref: false });
      return Promise.race([this.track(this.update(mirror)), timeout]);
    });
    await Promise.all(first);
    void this.track(this.tidy());
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    for (const timer of this.timers) clearInterval(timer);
    await Promise.all(this.underWay);
  }

  /** A job with its last good tree would undo what jobs of the other masters have done. */
  assertNotBehind(): void {
    const urls = Array.from(this.behind, (mirror) => this.sources.mirrors.get(mirror)?.access.url).join(', ');
    const hint = 'Its log says why. Meanwhile, run the job on another master.';
    if (urls) throw new UserError(`Another master has newer commits of ${urls}, which this one cannot fetch`, { hint });
  }

  pin(): string {
    const { id, text } = this.current;
    if (this.saved?.id !== id || Date.now() - this.saved.atMs > HOUR_MS) {
      this.saved = { id, atMs: Date.now() };
      void this.parts.store.revisions.save({ id, refs: text, pinned_ms: this.saved.atMs });
    }
    return id;
  }

  /** Fetches, and tells the other masters of a change, so that they have its commits before a job asks for them. */
  async update(mirror: Mirror): Promise<Outcome> {
    const outcome = await this.fetch(mirror);
    // Without the notice they fetch at their own interval.
    if (outcome === 'changed') await this.parts.cluster.notify(CHANNEL, `${this.self} ${mirror.key}`);
    return outcome;
  }

  private newest(): Named {
    const revision = this.sources.current();
    const text = this.git.revisionText(revision);
    return { id: this.git.revisionId(text), text, revision };
  }

  /** A fetch that is running may have missed a push, so all who ask meanwhile share the next one. */
  private fetch(mirror: Mirror): Promise<Outcome> {
    const turns = this.fetches.get(mirror) ?? { last: Promise.resolve() };
    this.fetches.set(mirror, turns);
    turns.waiting ??= turns.last.then(async () => {
      turns.waiting = undefined;
      const outcome = await this.sources.update(mirror);
      if (outcome === 'changed') this.current = this.newest();
      if (outcome !== 'failed') this.behind.delete(mirror);
      return outcome;
    });
    turns.last = turns.waiting.catch(() => {});
    return turns.waiting;
  }

  private async read(id: string): Promise<Named> {
    const stored = (): Promise<string | undefined> => this.parts.store.revisions.refsOf(id);
    const text = id === this.current.id ? this.current.text : await this.pins.retrying(stored);
    if (text === undefined) throw new UserError('The store no longer says which commits this job began with');
    this.sources.share(id, text);
    return { id, text, revision: this.git.parseRevision(text) };
  }

  /** Whether the mirror has all of a revision's commits, after fetching those that it lacked. */
  private async obtain(mirror: Mirror, revision: Revision): Promise<boolean> {
    const commits = [...(revision.get(mirror.key)?.values() ?? [])];
    if ((await mirror.lacks(commits)).length === 0) return true;
    if ((await this.fetch(mirror)) === 'failed') return false;
    const lacking = await mirror.lacks(commits);
    return lacking.length === 0 || this.sources.fetchCommits(mirror, lacking);
  }

  private async tidy(): Promise<void> {
    const inUse = new Set((await this.pins.inUse()).flatMap(({ revision }) => revision ?? []));
    const isAnyOld = [...inUse].some((id) => id !== this.current.id);
    this.revisions.keepOnly(inUse);
    await this.sources.removeUnused(inUse.add(this.current.id));
    // Git would drop a job's commit that a forced push has left behind.
    if (!isAnyOld) for (const mirror of this.sources.mirrors.keys()) await this.sources.collectGarbage(mirror);
  }

  private every(intervalMs: number, work: () => Promise<unknown>): void {
    let isRunning = false;
    const run = async (): Promise<void> => {
      if (isRunning) return;
      isRunning = true;
      await this.track(work());
      isRunning = false;
    };
    this.timers.push(setInterval(run, intervalMs));
  }

  /** Work that `stop` waits for, and whose failure is only logged. */
  private track<T>(work: Promise<T>): Promise<T | undefined> {
    const tracked = work
      .catch((error: unknown) => void this.parts.log.warn(`Trees from git: ${describeError(error)}`))
      .finally(() => this.underWay.delete(tracked));
    this.underWay.add(tracked);
    return tracked;
  }
}
