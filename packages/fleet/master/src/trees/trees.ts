import type { JobRequest, SnapshotPin } from '@saltern/client';
import { pack } from '@saltern/codecs';
import { joinArguments } from '@saltern/jobs';
import { type Backend, type FileTree, loadGit, loadSnapshots, openFileServer, openRoots, usesGit } from '@saltern/tree';
import { UserError } from '@saltern/values';
import type { GitService } from '../git/service.ts';
import type { TreeVersion } from '../render/tasks.ts';
import type { Plan } from '../rollout/plan.ts';
import { JobPins, type Pin, pinOf } from './job-pins.ts';
import type { TreesParts } from './parts.ts';
import type { Snapshots } from './snapshots.ts';

const READS_TREES = /^(state\.|cp\.|slsutil\.|saltutil\.sync_|cmd\.script)/;

/** Any function may read the trees, but where all minions start at once only those that are known to are worth a snapshot. */
function needsSnapshot({ calls, healthCheck }: JobRequest, { batched, queueOfflineMs }: Plan): boolean {
  return [...calls, ...(healthCheck ? [healthCheck] : [])].some((call) => {
    if (call.fun.startsWith('test.')) return false;
    return batched || queueOfflineMs > 0 || READS_TREES.test(call.fun) || pack(joinArguments(call)).includes('salt://');
  });
}

/** The master's trees, and which version of them each job sees. Git and snapshots are loaded when first needed. */
export class Trees {
  readonly pins: JobPins;
  private readonly stopping = new AbortController();
  private openingGit?: Promise<GitService>;
  private openingSnapshots?: Promise<Snapshots>;

  constructor(private readonly parts: TreesParts) {
    this.pins = new JobPins(parts.store, this.stopping.signal);
  }

  /** `undefined` unless the config uses git. */
  async git(): Promise<GitService | undefined> {
    if (!usesGit(this.parts.settings)) return undefined;
    this.openingGit ??= Promise.all([import('../git/service.ts'), loadGit()]).then(
      ([{ GitService }, git]) => new GitService(this.parts, this.pins, git),
    );
    return this.openingGit;
  }

  snapshots(): Promise<Snapshots> {
    this.openingSnapshots ??= Promise.all([import('./snapshots.ts'), loadSnapshots()]).then(
      ([{ Snapshots }, code]) => new Snapshots(this.parts, this.pins, code),
    );
    return this.openingSnapshots;
  }

  stop(): void {
    this.stopping.abort();
  }

  /** The commits and files now in service, which a job keeps. It must be called before the job is stored. */
  async pin(request: JobRequest, plan: Plan): Promise<Pin> {
    const git = await this.git();
    if (!needsSnapshot(request, plan)) return { revision: git?.pin() };
    git?.assertNotBehind();
    return { snapshot: await (await this.snapshots()).pin(), revision: git?.pin() };
  }

  /** For a job that goes on from an earlier one. */
  async pinAgain(earlier: JobRequest, hint: string): Promise<Pin> {
    const { revision, snapshot } = pinOf(earlier);
    const isGone =
      (snapshot && !(await (await this.snapshots()).isKept(snapshot.id))) ||
      (revision !== undefined && (await this.parts.store.revisions.refsOf(revision)) === undefined);
    if (isGone) throw new UserError('The files that the earlier job began with are no longer kept', { hint });
    return { revision, snapshot };
  }

  /**
   * Before a minion is told that its claim is granted, reads all that the job will need of the store, so that it can
   * finish without. A fault in this is for the job's own requests to report.
   */
  async noteClaim(minion: string, jid: string): Promise<void> {
    const read = async ({ revision, snapshot }: Pin): Promise<void> => {
      if (snapshot) await (await this.snapshots()).load(snapshot.id);
      if (revision !== undefined) await (await this.git())?.revisions.read(revision);
    };
    await this.pins
      .noteClaim(minion, jid)
      .then(read)
      .catch(() => {});
  }

  /** What to render with for a minion's job: the ids of its pin, as long as that minion is at work on it. */
  async versionFor(minion: string, jid?: string): Promise<TreeVersion> {
    const { revision, snapshot } = await this.pins.pinOf(minion, jid);
    if (snapshot) await (await this.snapshots()).load(snapshot.id);
    if (revision !== undefined) await (await this.git())?.revisions.withCommits(revision);
    return { revision, snapshot: snapshot?.id, takenMs: snapshot?.takenMs };
  }

  /** For a minion that does not say which job asks. */
  runningJobOf(minion: string): Promise<string | undefined> {
    return this.pins.likeliestJobOf(minion);
  }

  /** The files behind `salt://` as they are now, for one request. */
  files(backends?: readonly Backend[]): FileTree {
    return openFileServer(this.parts.settings, () => this.gitfs(), backends);
  }

  /** The same as a minion's job sees them. */
  async filesFor(minion: string, jid?: string): Promise<FileTree> {
    const { revision, snapshot } = await this.pins.pinOf(minion, jid);
    return openFileServer(this.parts.settings, () => this.gitfs(revision), undefined, await this.roots(snapshot));
  }

  private async roots(snapshot?: SnapshotPin): Promise<FileTree> {
    const { settings } = this.parts;
    return snapshot ? (await this.snapshots()).roots(snapshot) : openRoots(settings.file_roots, settings);
  }

  private async gitfs(pinned?: string): Promise<FileTree> {
    const git = (await this.git()) as GitService;
    const { revision } = pinned === undefined ? git.current : await git.revisions.withCommits(pinned);
    return git.sources.files(revision);
  }
}
