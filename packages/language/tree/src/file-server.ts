import type { GitSettings, Logger, TreeSettings } from '@saltern/config';
import type { FileTree } from './file-tree.ts';
import { overlay } from './overlay.ts';
import { openRoots } from './roots.ts';

export type SourceSettings = TreeSettings & GitSettings & { readonly data_dir: string; readonly cachedir: string };

export type Backend = 'roots' | 'gitfs';

const BACKENDS = new Map<string, Backend>([
  ['roots', 'roots'],
  ['gitfs', 'gitfs'],
  ['git', 'gitfs'],
]);

/** Those of these names that Saltern has, each once. */
export const backendsAmong = (names: readonly string[]): Backend[] => [
  ...new Set(names.flatMap((name) => BACKENDS.get(name.toLowerCase()) ?? [])),
];

export function warnOfBackends({ fileserver_backend, gitfs_remotes }: GitSettings, log: Logger): void {
  for (const name of fileserver_backend) {
    if (!BACKENDS.has(name.toLowerCase()))
      log.warn(`Saltern has no fileserver_backend '${name}', only roots and gitfs`);
  }
  const hasGitfs = backendsAmong(fileserver_backend).includes('gitfs');
  if (hasGitfs && gitfs_remotes.length === 0)
    log.warn('fileserver_backend names gitfs, but there are no gitfs_remotes');
  if (!hasGitfs && gitfs_remotes.length > 0) log.warn('gitfs_remotes are not served: fileserver_backend lacks gitfs');
}

export const usesGit = ({ fileserver_backend, ext_pillar }: SourceSettings): boolean =>
  backendsAmong(fileserver_backend).includes('gitfs') || ext_pillar.some((entry) => entry.has('git'));

export const snapshotsFolder = ({ data_dir }: { readonly data_dir: string }): string => `${data_dir}/snapshots-1`;

export const loadGit = (): Promise<typeof import('./git/index.ts')> => import('./git/index.ts');

/** The files behind `salt://`, for one job or request. `openGitfs` is called at most once, when it is first needed. */
export function openFileServer(
  settings: SourceSettings,
  openGitfs: () => Promise<FileTree>,
  backends: readonly Backend[] = backendsAmong(settings.fileserver_backend),
  roots = openRoots(settings.file_roots, settings),
): FileTree {
  if (backends.length === 1 && backends[0] === 'roots') return roots;
  let opened: Promise<FileTree[]> | undefined;
  const layers = (): Promise<FileTree[]> => {
    opened ??= Promise.all(backends.map((backend) => (backend === 'roots' ? roots : openGitfs())));
    return opened;
  };
  const environments = async (): Promise<string[]> => {
    const names = await Promise.all((await layers()).map((layer) => layer.environments()));
    return [...new Set(names.flat())];
  };
  return overlay(environments, layers);
}
