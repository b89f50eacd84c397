import { dirname, relative } from 'node:path';
import { timerMs } from '@saltern/values';
import PQueue from 'p-queue';
import { sha256OfFile } from '../digest.ts';
import { bytesOf } from '../disk.ts';
import type { Blame, TreeFile } from '../file-tree.ts';
import { afterEdits, linesOf, parseBlame } from './blame-output.ts';
import { runGit } from './run-git.ts';
import { type WorkTree, workTreeOf } from './work-tree.ts';

const LARGEST_FILE_BYTES = 2 ** 20;
const MOST_WAITING = 100;
const MOST_REMEMBERED = 200;
/** For what no stamp shows, such as a git that was too slow, or a new `safe.directory`. */
const REMEMBERED_MS = 60_000;

const queue = new PQueue({ concurrency: 2 });
const remembered = new Map<string, { readonly sinceMs: number; readonly blame: Promise<Blame | undefined> }>();

type Git = (...args: string[]) => Promise<string>;

/** A partial clone would fetch what it lacks, by a program that its config names. */
const OFFLINE = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' };

/** Git asks who owns a repository only if it has to find it, and so not when `trusted` names it. */
function gitIn(folder: string, trusted: string | undefined, seconds: number): Git {
  const signal = AbortSignal.timeout(timerMs(Math.ceil(seconds * 1000)));
  const env = { ...OFFLINE, GIT_DIR: trusted, GIT_CEILING_DIRECTORIES: dirname(folder) };
  const config = ['safe.bareRepository=explicit', 'blame.showRoot=false', 'mailmap.file=/dev/null'];
  return (...args) => runGit(folder, ['-C', folder, ...args], { env, config, signal });
}

/** Always of a commit: to blame a work tree's file, or `--contents`, git runs the repository's clean filters. */
const blameOutput = (git: Git, commit: string, path: string): Promise<string> =>
  git('blame', '--incremental', '--no-textconv', '--no-ignore-revs-file', '--encoding=UTF-8', commit, '--', path);

async function blameInWorkTree(
  file: TreeFile,
  path: string,
  { top, rootsFolder }: WorkTree,
  seconds: number,
): Promise<Blame | undefined> {
  // Git refuses another user's repository, whose config could have it run programs. Root's is no such danger.
  const git = gitIn(top, process.geteuid?.() === 0 ? undefined : rootsFolder, seconds);
  const inTree = relative(top, path);
  const served = linesOf(bytesOf(file).toString());
  // A job keeps the files that it began with, and HEAD may have moved on since.
  const isOnDisk = sha256OfFile(path) === file.sha256();
  const found = await git('rev-parse', '--is-shallow-repository', '--revs-only', 'HEAD', `HEAD:${inTree}`);
  const [isShallow, head, blob] = found.trim().split('\n');
  if (head === undefined || blob === undefined) return isOnDisk ? [{ lines: [[1, served.length]] }] : undefined;
  const [output, text] = await Promise.all([blameOutput(git, head, inTree), git('cat-file', 'blob', blob)]);
  // As git-crypt commits it.
  if (text.includes('\0')) return undefined;
  const blame = afterEdits(parseBlame(output, isShallow === 'true'), linesOf(text), served);
  return isOnDisk || blame.every(({ commit }) => commit) ? blame : undefined;
}

function once(key: string, work: () => Promise<Blame | undefined>): Promise<Blame | undefined> | undefined {
  const known = remembered.get(key);
  if (known && performance.now() - known.sinceMs < REMEMBERED_MS) return known.blame;
  if (queue.size >= MOST_WAITING) return undefined;
  remembered.delete(key);
  if (remembered.size >= MOST_REMEMBERED) remembered.delete(remembered.keys().next().value as string);
  const blame = queue.add(work).catch(() => undefined);
  remembered.set(key, { sinceMs: performance.now(), blame });
  return blame;
}

/**
 * Which commits made the lines of a file, as it is served. Git runs once for all who ask about one version of it.
 * Nothing for a file that is not in git, and nothing if git is missing, refuses or runs for over `seconds`.
 */
export async function blameOf(file: TreeFile, seconds: number): Promise<Blame | undefined> {
  if (file.size > LARGEST_FILE_BYTES) return undefined;
  if (file.inGit) {
    const { repository, commit, path } = file.inGit;
    // A mirror is never shallow: a fetch refuses what would make it so.
    const work = async () => parseBlame(await blameOutput(gitIn(repository, repository, seconds), commit, path), false);
    return once([repository, commit, path].join('\0'), work);
  }
  try {
    const path = file.origin?.path ?? file.localPath;
    const tree = workTreeOf(path);
    if (!tree) return undefined;
    return await once([path, file.sha256(), tree.stamp].join('\0'), () => blameInWorkTree(file, path, tree, seconds));
  } catch {
    return undefined;
  }
}
