import { join } from 'node:path';
import { type FileReader, linesOf } from '@saltern/kit';
import { UserError } from '@saltern/values';
import type { Git } from './command.ts';

export type Refs = ReadonlyMap<string, string>;

const parseRefs = (output: string): Map<string, string> =>
  new Map(linesOf(output).map((line) => line.split(/\s+/).reverse() as [string, string]));

export async function remoteRefs(
  git: Git,
  url: string,
  options: readonly string[] = [],
  patterns: readonly string[] = [],
): Promise<Map<string, string>> {
  return parseRefs(await git.read(['ls-remote', ...options, '--', url, ...patterns], 'Failed to check remote refs: '));
}

/** What `rev` names in the remote repository. */
export interface Revision {
  readonly kind: 'head' | 'branch' | 'tag' | 'commit';
  /** Missing for the HEAD of an empty repository. */
  readonly commit?: string;
  /** As comments name it. */
  readonly label: string;
}

export const short = (commit: string | undefined): string => commit?.slice(0, 7) ?? '';

export function findRevision(refs: Refs, rev: string, remote: string): Revision | undefined {
  const named = (kind: Revision['kind'], name: string, commit?: string): Revision => ({
    kind,
    commit,
    label: `${name} (${short(commit)})`,
  });
  const branch = refs.get(`refs/heads/${rev}`);
  const tag = refs.get(`refs/tags/${rev}^{}`) ?? refs.get(`refs/tags/${rev}`);
  if (rev === 'HEAD') return named('head', 'remote HEAD', refs.get('HEAD'));
  if (branch) return named('branch', `${remote}/${rev}`, branch);
  if (tag) return named('tag', rev, tag);
  return /^[0-9a-f]{4,64}$/i.test(rev) ? { kind: 'commit', commit: rev.toLowerCase(), label: short(rev) } : undefined;
}

export type TargetKind = 'missing' | 'empty' | 'repository' | 'bare' | 'occupied' | 'file';

export function targetKind({ host: { files } }: Git, path: string): TargetKind {
  const status = files.status(path);
  if (status?.kind !== 'directory') return status ? 'file' : 'missing';
  const names = files.list(path);
  if (names.includes('.git')) return 'repository';
  if (['HEAD', 'objects', 'refs'].every((name) => names.includes(name))) return 'bare';
  return names.length === 0 ? 'empty' : 'occupied';
}

/** What is removed to empty a folder. That stays, since the user that git runs as may not be able to make it again. */
export function contentsOf(files: FileReader, path: string): string[] {
  if (files.realPath(path) === '/') throw new UserError('Refusing to empty the root folder');
  return files.list(path).map((name) => join(path, name));
}

export interface Checkout {
  readonly refs: Refs;
  readonly head?: string;
  /** Missing for a detached HEAD. */
  readonly branch?: string;
  readonly url?: string;
  /** What the branch that is to be checked out tracks, as `origin/main`. */
  readonly upstream?: string;
  readonly isDirty: boolean;
  /** The wanted commit's whole id, if the repository has it. */
  readonly commit?: string;
  /** Whether the branch that is to be checked out can move forward to it. Unknown until it is fetched. */
  readonly isFastForward?: boolean;
  /** Submodules are wanted, and one is not checked out, as after a failure to fetch it. */
  readonly lacksSubmodules: boolean;
}

export const commitOf = (git: Git, rev: string): Promise<string | undefined> =>
  git.ask('rev-parse', '--verify', '--quiet', `${rev}^{commit}`);

export const currentBranch = async (git: Git): Promise<string | undefined> =>
  (await git.ask('symbolic-ref', '--quiet', 'HEAD'))?.replace(/^refs\/heads\//, '');

async function hasEmptySubmodule(git: Git): Promise<boolean> {
  if (!/^-/m.test((await git.ask('submodule', 'status', '--recursive')) ?? '')) return false;
  // One that is marked `update = none` is meant to stay empty.
  const marked = await git.ask('grep', '--recurse-submodules', '-E', 'update *= *none', '--', '*.gitmodules');
  return marked === undefined;
}

export async function inspectCheckout(
  git: Git,
  wanted: { remote: string; branch?: string; submodules: boolean },
  revision: Revision,
): Promise<Checkout> {
  // This one must succeed: it is where git refuses a repository that is damaged or another user's.
  const refs = parseRefs(await git.read(['for-each-ref', '--format=%(objectname) %(refname)']));
  const [head, branch, url, changed, commit] = await Promise.all([
    commitOf(git, 'HEAD'),
    currentBranch(git),
    git.ask('config', '--get', `remote.${wanted.remote}.url`),
    git.ask('status', '--porcelain', '--untracked-files=no', '--ignore-submodules'),
    revision.commit && commitOf(git, revision.commit),
  ]);
  const next = wanted.branch ?? branch;
  const base = next === branch ? head : refs.get(`refs/heads/${next}`);
  const tracked = await Promise.all(
    ['remote', 'merge'].map((key) => next && git.ask('config', '--get', `branch.${next}.${key}`)),
  );
  const upstream = tracked.every(Boolean) ? tracked.join('/').replace('refs/heads/', '') : undefined;
  const isFastForward =
    base && commit ? (await git.ask('merge-base', '--is-ancestor', base, commit)) !== undefined : undefined;
  const lacksSubmodules = wanted.submodules && (await hasEmptySubmodule(git));
  return { refs, head, branch, url, upstream, isDirty: Boolean(changed), commit, isFastForward, lacksSubmodules };
}
