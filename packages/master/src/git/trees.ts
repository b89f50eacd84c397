import type { Logger, MasterSettings } from '@saltern/config';
import type { Value } from '@saltern/data';
import type { Store } from '@saltern/store';
import { type Backend, type FileTree, loadGit, openFileServer, usesGit } from '@saltern/tree';
import type { GitService } from './service.ts';

export interface TreesParts {
  readonly settings: MasterSettings;
  readonly log: Logger;
  readonly store: Store;
}

/** The master's trees, and which commits of those from git each job sees. Without git it loads nothing. */
export class Trees {
  private opening?: Promise<GitService>;
  private service?: GitService;

  constructor(private readonly parts: TreesParts) {}

  /** `undefined` unless the config uses git. */
  async git(): Promise<GitService | undefined> {
    if (!usesGit(this.parts.settings)) return undefined;
    this.opening ??= Promise.all([import('./service.ts'), loadGit()]).then(
      ([{ GitService }, git]) => new GitService(this.parts, git),
    );
    this.service = await this.opening;
    return this.service;
  }

  /** The commits now in service, which a job keeps. It must be called before the job is stored. */
  pin(): Value | undefined {
    return this.service?.pin();
  }

  /**
   * Before a minion is told that its claim is granted, reads all that the job will need of the store, so that it can
   * finish without. A fault in this is for the job's own requests to report.
   */
  async noteClaim(minion: string, jid: string): Promise<void> {
    await this.service?.noteClaim(minion, jid).catch(() => {});
  }

  /** What to render with for a minion's job: its pin, as long as that minion is at work on it. */
  async revisionFor(minion: string, jid?: string): Promise<string | undefined> {
    return jid === undefined ? undefined : (await (await this.git())?.pinned(minion, jid))?.id;
  }

  /** For a minion that does not say which job asks: the state run that it has been at for longest. */
  async runningJobOf(minion: string): Promise<string | undefined> {
    return (await this.git())?.pins.stateRunOf(minion);
  }

  /** The files behind `salt://`, for one request: as they are now, or as a minion's job sees them. */
  files(asker?: { readonly minion: string; readonly jid?: string }, backends?: readonly Backend[]): FileTree {
    const openGitfs = async (): Promise<FileTree> => {
      const git = (await this.git()) as GitService;
      const pinned = asker?.jid === undefined ? undefined : await git.pinned(asker.minion, asker.jid);
      return git.sources.files(git.sources.completed((pinned ?? git.current).revision));
    };
    return openFileServer(this.parts.settings, openGitfs, backends);
  }
}
