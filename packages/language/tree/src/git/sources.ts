import { readFileSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from '@saltern/config';
import { makePrivateFolder, writeAtomically } from '@saltern/disk';
import { messageOf, UserError, type Value } from '@saltern/values';
import PQueue from 'p-queue';
import { backendsAmong, type SourceSettings } from '../backends.ts';
import type { FileTree } from '../file-tree.ts';
import { missingRefs, openGitfs } from './gitfs.ts';
import { type GitfsRemote, gitfsRemotes, type Remote } from './gitfs-remotes.ts';
import { type Fetching, filesFolder, type Mirror, mirrorsFolder } from './mirror.ts';
import { type PillarRemote, pillarRemotes } from './pillar-remotes.ts';
import { parseRevision, type Revision } from './revision.ts';

export type { Remote };

export type Outcome = 'changed' | 'same' | 'failed';

const UNUSED_FILE_MS = 86_400_000;
/** A remote that is taken out of the config by mistake, and put back, should still have its last good tree. */
const UNUSED_MIRROR_MS = 7 * 86_400_000;
/** By default sshd turns away more than ten connections that are still signing in. */
const FETCHES_AT_ONCE = 8;
const LONGEST_SILENCE_SECONDS = 3600;

/** A pinned revision is read by every render of its job. */
let lastRead: { readonly file: string; readonly revision: Revision } | undefined;

async function removeUnused(folder: string, unusedMs: number, usedAt: (name: string) => string | undefined) {
  for (const name of await readdir(folder).catch(() => [])) {
    const mark = usedAt(name);
    const usedMs =
      mark === undefined ? Infinity : ((await stat(join(folder, mark)).catch(() => {}))?.mtimeMs ?? Infinity);
    if (Date.now() - usedMs > unusedMs) await rm(join(folder, name), { recursive: true, force: true });
  }
}

/** The sources, as one job or compile sees them. */
export interface GitView {
  readonly sources: GitSources;
  readonly revision: Revision;
}

/** The repositories that a config names, and their copies on this machine. A wrong option is a `UserError`. */
export class GitSources {
  readonly gitfs: readonly GitfsRemote[];
  readonly pillar: readonly PillarRemote[];
  /** The remotes of each `git` entry of `ext_pillar`, by that entry's value. */
  readonly pillarEntries: ReadonlyMap<Value, readonly PillarRemote[]>;
  /** Remotes with one URL share a mirror, which is fetched with the first credentials, and as often and as strictly as any asks. */
  readonly mirrors = new Map<Mirror, Fetching>();
  readonly #revisionsFolder: string;
  readonly #fetches = new PQueue({ concurrency: FETCHES_AT_ONCE });
  readonly #failures = new Map<Mirror, string>();
  readonly #warnings = new Set<string>();

  constructor(
    private readonly settings: SourceSettings,
    private readonly log: Logger,
    signal?: AbortSignal,
  ) {
    const entries = settings.exclude_ext_pillar.includes('git') ? [] : settings.ext_pillar;
    this.gitfs = backendsAmong(settings.fileserver_backend).includes('gitfs') ? gitfsRemotes(settings) : [];
    const written = entries.map((entry) => entry.get('git') ?? null);
    this.pillarEntries = new Map(written.map((entry) => [entry, pillarRemotes(entry, settings)]));
    this.pillar = [...this.pillarEntries.values()].flat();
    this.#revisionsFolder = join(settings.data_dir, 'git/revisions');
    const silenceMs = 1000 * Math.min(settings.git_timeout || Infinity, LONGEST_SILENCE_SECONDS);
    for (const { mirror, access } of [...this.gitfs, ...this.pillar]) {
      const first = this.mirrors.get(mirror)?.access ?? access;
      const intervalSeconds = Math.min(first.intervalSeconds, access.intervalSeconds);
      const chosen = (first.login ?? first.key) ? first : access;
      const verifiesTls = first.verifiesTls || access.verifiesTls;
      this.mirrors.set(mirror, { access: { ...chosen, intervalSeconds, verifiesTls }, silenceMs, signal });
    }
  }

  /** What the last good fetch of each mirror left. */
  current(): Revision {
    const fetched = [...this.mirrors.keys()].map((mirror) => [mirror.key, mirror.refs()] as const);
    return new Map(fetched.flatMap(([key, refs]) => (refs ? [[key, refs] as const] : [])));
  }

  /** Leaves a revision where this machine's other processes find it by its id. */
  share(id: string, text: string): void {
    writeAtomically(join(makePrivateFolder(this.#revisionsFolder), id), text, { durable: false });
  }

  /** A revision that was shared. A remote that it does not know, being newer than it, is as it is now. */
  shared(id: string): Revision {
    const file = join(this.#revisionsFolder, id);
    if (lastRead?.file !== file) lastRead = { file, revision: parseRevision(readFileSync(file, 'utf8')) };
    return lastRead.revision;
  }

  files(revision: Revision): FileTree {
    return openGitfs(this.gitfs, revision, this.settings);
  }

  /** Fetches. A failure is logged, once for as long as it stays the same. */
  async update(mirror: Mirror): Promise<Outcome> {
    const fetching = this.mirrors.get(mirror) as Fetching;
    try {
      const hasChanged = await this.#fetches.add(() => mirror.update(fetching));
      if (this.#failures.delete(mirror)) this.log.warn(`${mirror.url} can be fetched again`);
      this.#warnOfMissingRefs(mirror);
      return hasChanged ? 'changed' : 'same';
    } catch (error) {
      if (!(error instanceof UserError || (error instanceof Error && 'syscall' in error))) throw error;
      const cause = messageOf(error).replace(/\.?\s*$/, '');
      // Git's words can hold how long it tried.
      const kind = cause.replace(/\d+/g, '');
      if (this.#failures.get(mirror) !== kind && !fetching.signal?.aborted) {
        const result = mirror.refs() ? 'Its last good tree stays in service' : 'Nothing of it is served';
        this.log.warn(`Cannot fetch ${mirror.url}: ${cause}. ${result}.`);
      }
      this.#failures.set(mirror, kind);
      return 'failed';
    }
  }

  /** Whether it could fetch commits that no branch leads to any more. */
  async fetchCommits(mirror: Mirror, commits: readonly string[]): Promise<boolean> {
    try {
      await mirror.fetchCommits(this.mirrors.get(mirror) as Fetching, commits);
      return true;
    } catch (error) {
      this.log.warn(`Cannot fetch the commits that a job began with from ${mirror.url}: ${messageOf(error)}`);
      return false;
    }
  }

  async collectGarbage(mirror: Mirror): Promise<void> {
    const { signal } = this.mirrors.get(mirror) as Fetching;
    await mirror.collectGarbage(signal).catch((error) => {
      if (!signal?.aborted) this.log.warn(`Cannot pack the copy of ${mirror.url}: ${messageOf(error)}`);
    });
  }

  /** Drops the files that were taken out of the mirrors. The mirrors stay: they hold running jobs' commits. */
  clearFiles(): Promise<void> {
    return removeUnused(filesFolder(this.settings), -Infinity, (name) => (name.endsWith('.tmp') ? undefined : name));
  }

  /** Removes the files and revisions that nobody has used for a day, and mirrors that are long out of the config. */
  async removeUnused(pinned: ReadonlySet<string> = new Set()): Promise<void> {
    const keys = new Set([...this.mirrors.keys()].map(({ key }) => key));
    await removeUnused(filesFolder(this.settings), UNUSED_FILE_MS, (name) => name);
    await removeUnused(this.#revisionsFolder, UNUSED_FILE_MS, (id) => (pinned.has(id) ? undefined : id));
    await removeUnused(mirrorsFolder(this.settings), UNUSED_MIRROR_MS, (key) =>
      keys.has(key) ? undefined : `${key}/lock`,
    );
  }

  #warnOfMissingRefs(mirror: Mirror): void {
    const remotes = this.gitfs.filter((remote) => remote.mirror === mirror);
    for (const warning of remotes.flatMap((remote) => missingRefs(remote, mirror.refs() ?? new Map()))) {
      if (!this.#warnings.has(warning)) this.log.warn(warning);
      this.#warnings.add(warning);
    }
  }
}
