import type { TreeSettings } from '@saltern/config';
import { compareText, obtain, UserError } from '@saltern/values';
import type { FileTree } from '../file-tree.ts';
import { type Layer, overlay } from '../overlay.ts';
import { partsOf } from '../tree-paths.ts';
import { CommitFiles, type Placement } from './commit-files.ts';
import type { GitfsRemote } from './gitfs-remotes.ts';
import type { Refs } from './mirror.ts';
import { commitNamed, isShaLike, type Revision } from './revision.ts';

type Fetched = GitfsRemote & { readonly refs: Refs };

/** A minion could try all shorter ids, and so read the whole history. */
const SHORTEST_ASKED_ID = 8;

/** Whether the remote makes an environment of this name. A ref that the config maps to another is none itself. */
function offers({ mapped, mapsByName, refTypes, refs, exposes }: Fetched, saltenv: string): boolean {
  const has = (name: string): boolean => refTypes.some((type) => refs.has(`${type} ${name}`));
  const ref = mapped.get(saltenv)?.ref;
  if (!exposes(saltenv)) return false;
  if (ref !== undefined) return has(ref) || (refTypes.includes('sha') && isShaLike(ref));
  return mapsByName && has(saltenv) && ![...mapped.values()].some((other) => other.ref === saltenv);
}

function environmentsOf(remote: Fetched): string[] {
  const names = Array.from(remote.refs.keys(), (ref) => ref.slice(ref.indexOf(' ') + 1));
  return [...remote.mapped.keys(), ...names].filter((name) => offers(remote, name));
}

/** For the log: the refs that the config names for environments, and that the remote does not have. */
export function missingRefs(remote: GitfsRemote, refs: Refs): string[] {
  if (remote.allSaltenvs ?? remote.fallback) return [];
  return [...remote.mapped]
    .filter(([saltenv, { ref }]) => ref && remote.exposes(saltenv) && !offers({ ...remote, refs }, saltenv))
    .map(([saltenv, { ref }]) => `${remote.access.url} has no branch or tag '${ref}' to serve as '${saltenv}'`);
}

/** What a name that the config does not map stands for. A commit counts only if a served environment leads to it. */
async function commitAsked(remote: Fetched, saltenv: string): Promise<string | undefined> {
  const { mirror, refs, refTypes, mapped } = remote;
  const types = refTypes.filter((type) => type !== 'sha' || saltenv.length >= SHORTEST_ASKED_ID);
  const commit = await commitNamed(saltenv, types, mirror, refs);
  if (commit === undefined || (offers(remote, saltenv) && !isShaLike(saltenv))) return commit;
  const tipOf = (name: string) => commitNamed(mapped.get(name)?.ref ?? name, refTypes, mirror, refs);
  const tips = (await Promise.all(environmentsOf(remote).map(tipOf))).filter((tip) => tip !== undefined);
  return tips.includes(commit) || (await mirror.isBehind(commit, tips)) ? commit : undefined;
}

async function layerOf(remote: Fetched, saltenv: string, settings: TreeSettings): Promise<Layer[]> {
  const { mirror, refs, refTypes, allSaltenvs, fallback, mapsByName } = remote;
  const own = remote.mapped.get(saltenv);
  const ref = allSaltenvs ?? own?.ref;
  const named =
    ref === undefined && mapsByName ? commitAsked(remote, saltenv) : commitNamed(ref, refTypes, mirror, refs);
  const commit = (await named) ?? (await commitNamed(fallback, refTypes, mirror, refs));
  return commit === undefined ? [] : [new CommitFiles(mirror.objects, commit, own ?? remote, settings)];
}

const notFetched = ({ access }: GitfsRemote): UserError =>
  new UserError(
    `The gitfs remote ${access.url} has not been fetched yet, or had not when the job began; the log says why`,
  );

/** Fails for any path that the remote might have. */
function unknownLayer(remote: GitfsRemote, { mountpoint }: Placement): Layer {
  const meets = (path: string): boolean =>
    partsOf(path)?.every((part, at) => (mountpoint[at] ?? part) === part) === true;
  return {
    find: async (_saltenv, path) => (meets(path) ? Promise.reject(notFetched(remote)) : undefined),
    list: async (_saltenv, folder = '') =>
      meets(folder) ? Promise.reject(notFetched(remote)) : { files: [], directories: [], symlinks: new Map() },
  };
}

/** The files of `gitfs_remotes` at a revision. What a remote that was never fetched might serve is an error. */
export function openGitfs(remotes: readonly GitfsRemote[], revision: Revision, settings: TreeSettings): FileTree {
  const all = remotes.map((remote) => ({ ...remote, refs: revision.get(remote.mirror.key) }));
  const isFetched = (remote: (typeof all)[number]): remote is Fetched => remote.refs !== undefined;
  const layers = new Map<string, Promise<Layer[]>>();

  async function layersOf(saltenv: string): Promise<Layer[]> {
    const exists = isShaLike(saltenv) || all.some((remote) => isFetched(remote) && offers(remote, saltenv));
    const each = all.map((remote) => {
      if (!remote.exposes(saltenv)) return [];
      if (!isFetched(remote)) return [unknownLayer(remote, remote.mapped.get(saltenv) ?? remote)];
      return exists || remote.fallback !== undefined ? layerOf(remote, saltenv, settings) : [];
    });
    return (await Promise.all(each)).flat();
  }

  async function environments(): Promise<string[]> {
    const names = all.flatMap((remote) => {
      if (isFetched(remote)) return environmentsOf(remote);
      throw notFetched(remote);
    });
    return [...new Set(names)].sort(compareText);
  }

  return overlay(environments, (saltenv) => {
    return obtain(layers, saltenv, () => layersOf(saltenv));
  });
}
