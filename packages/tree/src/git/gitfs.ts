import type { TreeSettings } from '@saltern/config';
import { compareText } from '@saltern/data';
import type { FileTree } from '../file-tree.ts';
import { type Layer, overlay } from '../overlay.ts';
import { CommitFiles } from './commit-files.ts';
import type { GitfsRemote } from './gitfs-remotes.ts';
import type { Refs } from './mirror.ts';
import { commitNamed, isShaLike, type Revision } from './revision.ts';

type Fetched = GitfsRemote & { readonly refs: Refs };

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

async function layerOf(remote: Fetched, saltenv: string, settings: TreeSettings): Promise<Layer[]> {
  const { mirror, refs, refTypes, allSaltenvs, fallback, mapsByName } = remote;
  const own = remote.mapped.get(saltenv);
  const ref = allSaltenvs ?? own?.ref ?? (mapsByName ? saltenv : undefined);
  const commit =
    (await commitNamed(ref, refTypes, mirror, refs)) ?? (await commitNamed(fallback, refTypes, mirror, refs));
  return commit === undefined ? [] : [new CommitFiles(mirror.objects, commit, own ?? remote, settings)];
}

/** The files of `gitfs_remotes` at a revision. As in Salt, a remote that could never be fetched serves nothing. */
export function openGitfs(remotes: readonly GitfsRemote[], revision: Revision, settings: TreeSettings): FileTree {
  const fetched = remotes.flatMap((remote) => {
    const refs = revision.get(remote.mirror.key);
    return refs ? [{ ...remote, refs }] : [];
  });
  const layers = new Map<string, Promise<Layer[]>>();

  async function layersOf(saltenv: string): Promise<Layer[]> {
    const exists = isShaLike(saltenv) || fetched.some((remote) => offers(remote, saltenv));
    const serving = fetched.filter(({ exposes, fallback }) => (exists || fallback !== undefined) && exposes(saltenv));
    return (await Promise.all(serving.map((remote) => layerOf(remote, saltenv, settings)))).flat();
  }

  return overlay(
    async () => [...new Set(fetched.flatMap(environmentsOf))].sort(compareText),
    (saltenv) => {
      if (!layers.has(saltenv)) layers.set(saltenv, layersOf(saltenv));
      return layers.get(saltenv) as Promise<Layer[]>;
    },
  );
}
