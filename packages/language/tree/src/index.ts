export * from './digest.ts';
export * from './disk.ts';
export * from './file-server.ts';
export * from './file-tree.ts';
export type * from './git/index.ts';
export * from './overlay.ts';
export * from './path-in-tree.ts';
export { ANY_ENVIRONMENT, fixedPartOf, foldersOf } from './root-folders.ts';
export * from './roots.ts';
export * from './sls.ts';
export type * from './snapshot/index.ts';
export * from './snapshot/lost.ts';
export * from './top/file.ts';
export type * from './top/state-tops.ts';
export { LinkOutsideError } from './tree-paths.ts';
export * from './url.ts';

/** Only a master takes snapshots. */
export const loadSnapshots = (): Promise<typeof import('./snapshot/index.ts')> => import('./snapshot/index.ts');

/** Only after a state has failed. */
export const loadBlame = (): Promise<typeof import('./git/blame.ts')> => import('./git/blame.ts');

/** With every matcher, which only a highstate needs. */
export const loadStateTops = () => import('./top/state-tops.ts');
export * from './backends.ts';
