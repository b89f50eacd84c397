export { builtInModules } from './catalog/index.ts';
export { localHost } from './host/index.ts';
export { watchProcessGroups } from './host/process-groups.ts';
export { shortened } from './host/shortened.ts';
export type * from './orchestration/conductor.ts';
export * from './saltutil/sync-folder.ts';
export { type Parameter, parametersOf } from './sys/parameters.ts';

/** Many calls need no grains. */
export const loadCoreGrains = () => import('./grains/core/index.ts');

/** For a reactor's files, which write a job as an orchestration does. */
export const loadJobArguments = () => import('./orchestration/job-arguments.ts');

export const loadDiff = () => import('./file/diff.ts');
