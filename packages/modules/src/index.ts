export { builtInModules } from './catalog/index.ts';
export { collectCoreGrains } from './grains/core/index.ts';
export { localHost } from './host/index.ts';
export { watchProcessGroups } from './host/process-groups.ts';
export type * from './orchestration/conductor.ts';
export * from './saltutil/sync-folder.ts';
export { type Parameter, parametersOf } from './sys/parameters.ts';

/** For a reactor's files, which write a job as an orchestration does. */
export const loadJobArguments = () => import('./orchestration/job-arguments.ts');

export const loadDiff = () => import('./file/diff.ts');
