import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { makePrivateFolder, readIfPresent, withLock, writeAtomically } from '@saltern/disk';
import type { SourceSettings } from '../backends.ts';
import type { Access } from './access.ts';
import { GitObjects } from './objects.ts';
import { credentialsFor, runGit } from './run-git.ts';

/** Commits by `branch NAME` and `tag NAME`. */
export type Refs = ReadonlyMap<string, string>;

const REF_FORMAT = '%(objecttype) %(objectname) %(*objecttype) %(*objectname) %(refname)';
/** To JavaScript's `.` and `$`, U+2028 ends a line. A branch called `master`, that and more must not pass for `master`. */
const COMMIT_REF = /(?<=^|\n)(?:commit (\w+) {2}|tag \w+ (?:commit|tag) (\w+)) refs\/(remotes\/origin|tags)\/([^\n]+)/g;
const LEFT_BY_A_KILLED_GIT = /\.lock$|^objects\/\w+\/tmp_\w+$/;
const MOST_ANCESTRIES = 1000;
const MOST_COMMITS_A_FETCH = 500;

export const mirrorsFolder = ({ data_dir }: SourceSettings): string => join(data_dir, 'git/mirrors');
export const filesFolder = ({ cachedir }: SourceSettings): string => join(cachedir, 'saltern-git');

/** The same on every master, whatever its credentials. */
const mirrorKeyOf = ({ url, refspecs }: Access): string =>
  createHash('sha256')
    .update([url, ...refspecs].join('\n'))
    .digest('hex')
    .slice(0, 16);

/** One for each folder in a process, which a config bounds, so that every render shares its reader. */
const mirrors = new Map<string, Mirror>();

export function mirrorOf(access: Access, settings: SourceSettings): Mirror {
  const key = mirrorKeyOf(access);
  const folder = join(mirrorsFolder(settings), key);
  const mirror = mirrors.get(folder) ?? new Mirror(key, folder, access.url, filesFolder(settings));
  mirrors.set(folder, mirror);
  return mirror;
}

export interface Fetching {
  readonly access: Access;
  readonly silenceMs: number;
  readonly signal?: AbortSignal;
}

/**
 * git refuses to read a local repository of another user's, whose config could have it run programs. Root's is no such
 * danger. A `-c` of the fetch itself does not reach the program that serves it.
 */
function trustOfRoots(url: string): string[] {
  const path = url.replace(/^file:\/\//, '');
  const isRoots = (each: string): boolean => !existsSync(each) || statSync(each).uid === 0;
  const isTrusted = path.startsWith('/') && existsSync(path) && [path, join(path, '.git')].every(isRoots);
  return isTrusted && process.geteuid?.() !== 0 ? ["--upload-pack=git -c 'safe.directory=*' upload-pack"] : [];
}

/** A bare copy of a repository. What is served is the list of refs that the last whole fetch left beside it. */
export class Mirror {
  readonly objects: GitObjects;
  readonly #repository: string;
  readonly #refsFile: string;
  readonly #ancestry = new Map<string, Promise<string>>();
  #last?: { readonly text: string; readonly refs: Refs };

  constructor(
    readonly key: string,
    private readonly folder: string,
    readonly url: string,
    cacheFolder: string,
  ) {
    this.#repository = join(folder, 'repository.git');
    this.#refsFile = join(this.#repository, 'served-refs-1.json');
    this.objects = new GitObjects(this.#repository, url, cacheFolder);
  }

  /** `undefined` until a fetch has succeeded. */
  refs(): Refs | undefined {
    const text = readIfPresent(this.#refsFile)?.toString();
    if (text === undefined) return undefined;
    if (this.#last?.text !== text) this.#last = { text, refs: new Map(JSON.parse(text)) };
    return this.#last.refs;
  }

  /** Whether anything changed. After a failure, all is served as before. */
  update(fetching: Fetching): Promise<boolean> {
    return this.#alone(async () => {
      await this.#fetch(fetching, ['--prune'], fetching.access.refspecs);
      const listed = await runGit(this.#repository, ['for-each-ref', `--format=${REF_FORMAT}`]);
      const refs = Array.from(listed.matchAll(COMMIT_REF), ([, direct, tagged, kind, name]) => [
        `${kind === 'tags' ? 'tag' : 'branch'} ${name}`,
        direct ?? tagged,
      ]);
      const text = JSON.stringify(refs);
      if (text === readIfPresent(this.#refsFile)?.toString()) return false;
      writeAtomically(this.#refsFile, text);
      return true;
    });
  }

  /** Those of these commits that it does not have. */
  async lacks(commits: Iterable<string>): Promise<string[]> {
    const served = new Set(this.refs()?.values());
    const others = [...new Set(commits)].filter((commit) => !served.has(commit));
    if (!this.refs()) return others;
    const found = await Promise.all(others.map((commit) => this.objects.commit(commit)));
    return others.filter((_, index) => found[index] === undefined);
  }

  /** Whether a commit is one of these, or among their ancestors. */
  isBehind(commit: string, tips: readonly string[]): Promise<boolean> {
    const key = `${commit} ${createHash('sha256').update(tips.join()).digest('hex')}`;
    if (!this.#ancestry.has(key)) {
      if (this.#ancestry.size >= MOST_ANCESTRIES) this.#ancestry.clear();
      const listing = runGit(this.#repository, ['rev-list', '-1', commit, '--not', ...new Set(tips), '--']);
      listing.catch(() => this.#ancestry.delete(key));
      this.#ancestry.set(key, listing);
    }
    return (this.#ancestry.get(key) as Promise<string>).then((beyond) => beyond === '');
  }

  /** For commits that no branch leads to any more, which most servers still give out. */
  fetchCommits(fetching: Fetching, commits: readonly string[]): Promise<void> {
    return this.#alone(() => this.#fetch(fetching, [], commits.slice(0, MOST_COMMITS_A_FETCH)));
  }

  /** Once many fetches have gathered, packs them and drops what no ref leads to. */
  async collectGarbage(signal?: AbortSignal): Promise<void> {
    if (this.refs()) await this.#alone(() => runGit(this.#repository, ['gc', '--auto', '--quiet'], { signal }));
  }

  #alone<T>(work: () => Promise<T>): Promise<T> {
    return withLock(join(this.folder, 'lock'), async () => {
      // A git that was killed leaves its own locks, which would stop every later one.
      const left = await readdir(makePrivateFolder(this.#repository), { recursive: true });
      for (const path of left) if (LEFT_BY_A_KILLED_GIT.test(path)) await rm(join(this.#repository, path));
      return work();
    });
  }

  async #fetch({ access, ...limits }: Fetching, flags: readonly string[], wanted: readonly string[]): Promise<void> {
    if (!existsSync(this.#refsFile)) await runGit(this.#repository, ['init', '--bare', '--quiet', '--template=']);
    const command = ['fetch', '--progress', '--no-tags', '--no-auto-gc', '--no-recurse-submodules', ...flags];
    await runGit(this.#repository, [...command, ...trustOfRoots(access.url), '--', access.url, ...wanted], {
      ...credentialsFor(access, this.#repository),
      ...limits,
    });
  }
}
