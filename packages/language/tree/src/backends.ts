import type { GitSettings, Logger, TreeSettings } from '@saltern/config';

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
