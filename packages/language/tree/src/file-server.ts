import { type Backend, backendsAmong, type SourceSettings } from './backends.ts';
import type { FileTree } from './file-tree.ts';
import { overlay } from './overlay.ts';
import { openRoots } from './roots.ts';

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
