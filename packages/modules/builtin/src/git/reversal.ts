import { join } from 'node:path';
import {
  type ApplyContext,
  CannotUndo,
  firstMissing,
  type Host,
  linesOf,
  type ReadContext,
  type Reversal,
  removeEmptyUpTo,
} from '@saltern/kit';
import { type Access, Git } from './command.ts';
import { setValues } from './config.ts';
import { type Checkout, commitOf, contentsOf, currentBranch, targetKind } from './repository.ts';

type Subject = Access &
  Readonly<{ target: string; remote?: string; submodules?: boolean }> &
  Readonly<{ force_reset?: unknown; force_checkout?: boolean; hard_reset?: boolean }>;

interface Standing {
  /** Absent where there is no repository. */
  readonly clone?: Readonly<{ head: string; branch: string; url: string; refs: Record<string, string> }>;
  /** The topmost folder that is missing. */
  readonly missing?: string;
}

async function read(args: Subject, { host }: ReadContext): Promise<Standing> {
  const git = new Git(host, args).in(args.target);
  const kind = targetKind(git, args.target);
  if (kind === 'missing') return { missing: firstMissing(host.files, args.target) };
  if (kind !== 'repository' && kind !== 'bare') return {};
  const listing = await git.read(['for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/tags']);
  const [head = '', branch = '', url = ''] = await Promise.all([
    commitOf(git, 'HEAD'),
    currentBranch(git),
    git.ask('config', '--get', `remote.${args.remote ?? 'origin'}.url`),
  ]);
  return { clone: { head, branch, url, refs: Object.fromEntries(linesOf(listing).map((line) => line.split(' '))) } };
}

async function removeClone(git: Git<Host>, { missing }: Standing, isForced: boolean): Promise<void> {
  const [{ files }, target] = [git.host, git.cwd];
  const holdsWork = async (): Promise<boolean> =>
    files.status(join(target, '.git')) !== undefined &&
    ((await git.read(['status', '--porcelain', '--ignored', '--untracked-files=normal'])) !== '' ||
      (await commitOf(git, 'refs/stash')) !== undefined);
  if (!isForced && (await holdsWork()))
    throw new CannotUndo(`${target} holds files or changes that were not cloned, which force=True removes too`);
  for (const path of contentsOf(files, target)) files.remove(path);
  if (missing) removeEmptyUpTo(files, target, missing);
}

type Clone = NonNullable<Standing['clone']>;

/** git itself refuses to overwrite work that is not committed. What was fetched stays. */
async function moveBack(git: Git<Host>, args: Subject, was: Clone, now: Clone, context: ApplyContext): Promise<void> {
  const isBare = targetKind(git, args.target) === 'bare';
  if (!isBare && (was.head !== now.head || was.branch !== now.branch)) {
    if (was.head === '') throw new CannotUndo(`${args.target} had no commit to go back to`);
    await git.run(['checkout', ...(was.branch ? ['-B', was.branch] : ['--detach']), was.head, '--']);
    if (args.submodules) await git.run(['submodule', 'update', '--init', '--recursive']);
  }
  for (const [ref, commit] of Object.entries(was.refs))
    if (now.refs[ref] !== commit) await git.run(['update-ref', ref, commit]);
  const made = `refs/heads/${now.branch}`;
  if (!isBare && now.branch && !was.refs[made]) await git.run(['branch', '-D', '--', now.branch]);
  const scope = { repo: args.target, user: args.user, global: false };
  if (was.url && was.url !== now.url)
    await setValues({ scope, key: `remote.${args.remote ?? 'origin'}.url`, values: [was.url] }, context);
}

/** A checkout goes back to its commit, and a new clone goes. */
export const checkoutReversal: Reversal<
  Subject,
  string | { readonly kind: string; readonly local?: Checkout },
  Standing
> = {
  read,
  obstacle: ({ force_reset, force_checkout, hard_reset }, facts) =>
    typeof facts === 'object' && facts.local?.isDirty && (force_reset || force_checkout || hard_reset)
      ? 'the changes that were not committed are gone'
      : undefined,
  // Branches and tags that come with a later fetch matter only where the whole clone would go.
  hasMoved: ({ clone: left }, { clone: now }, { clone: before }) =>
    !before || (['head', 'branch', 'url'] as const).some((key) => left?.[key] !== now?.[key]),
  async restore(args, { before, isForced }, context) {
    const git = new Git(context.host, args).in(args.target);
    const { clone: now } = await read(args, context);
    if (now) return before.clone ? moveBack(git, args, before.clone, now, context) : removeClone(git, before, isForced);
    // The journal has the files of a clone that an undo removed.
    return async () => {
      if (before.clone && !(await read(args, context)).clone)
        throw new CannotUndo(`the repository ${args.target} is gone`);
    };
  },
};
