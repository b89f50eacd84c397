import { type Host, type Plan, type ReadOnlyHost, refused, type Step, settled, withoutPassword } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import type { Action } from './actions.ts';
import { type Access, Git } from './command.ts';
import { contentsOf, type TargetKind, targetKind } from './repository.ts';

type CloneRequest = Access & Readonly<{ name: string; target: string; force_clone?: boolean }>;

export const gitFor = <H extends ReadOnlyHost>(host: H, request: CloneRequest): Git<H> =>
  new Git(host, request, '/', request.name);

/** What an earlier state may yet bring. */
export function missingForGit({ commands, accounts }: ReadOnlyHost, { user }: Access): string | undefined {
  if (commands.which('git') === undefined) return "The program 'git' is not installed";
  return user && accounts.user(user) === undefined ? `User '${user}' is not available` : undefined;
}

export const waitingFor = (unmet: string): Plan => ({ ...settled(unmet), unmet });

export const cloneChanges = ({ name, target }: CloneRequest, kind: TargetKind): LooseRecord => ({
  'forced clone': kind === 'occupied' || undefined,
  new: `${withoutPassword(name)} => ${target}`,
});

export function planClone<S extends Step>(request: CloneRequest, kind: TargetKind, step: S): Plan<S> {
  const [url, { target }] = [withoutPassword(request.name), request];
  if (kind === 'file') return refused(`Target '${target}' exists and is a regular file, cannot proceed`);
  if (kind === 'bare' || kind === 'repository') {
    return refused(`Target '${target}' is ${kind === 'bare' ? 'a bare' : 'not a bare'} repository, cannot proceed`);
  }
  if (kind === 'occupied' && !request.force_clone) {
    return refused(
      `Target '${target}' exists, is non-empty and is not a git repository. Set the 'force_clone' option to True to ` +
        "remove this directory's contents and proceed with cloning the remote repository",
    );
  }
  const would =
    kind === 'occupied'
      ? `Target directory ${target} exists. Since force_clone=True, the contents of ${target} would be deleted, and ` +
        `${url} would be cloned into this directory.`
      : `Repository ${url} would be cloned to ${target}`;
  return { steps: [{ preview: cloneChanges(request, kind), ...step }], would, did: `${url} cloned to ${target}` };
}

/** Gives the sentence that reports the clone. */
export async function clone(git: Git<Host>, request: CloneRequest, options: readonly string[]): Promise<string> {
  const { name, target, force_clone } = request;
  if (force_clone && targetKind(git, target) === 'occupied')
    for (const path of contentsOf(git.host.files, target)) git.host.files.remove(path);
  await git.run(['clone', ...options, '--', name, git.pathOf(target)], 'Clone failed: ');
  return `${withoutPassword(name)} cloned to ${target}`;
}

export async function runActions(git: Git<Host>, actions: readonly Action[]): Promise<void> {
  for (const { commands, failure } of actions) for (const command of commands) await git.run(command, failure);
}

export const changesOf = (actions: readonly Action[]): LooseRecord =>
  Object.assign({}, ...actions.map(({ changes }) => changes));
