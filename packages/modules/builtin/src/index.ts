export type { FleetJob, JobOutcome, MinionOutcome, OrchestrationMaster as Conductor } from '@saltern/orchestration';
export { builtInModules } from './modules.ts';
export * from './saltutil/sync-folder.ts';

/** Many calls need no grains. */
export const loadCoreGrains = () => import('./grains/core/index.ts');

/** For a reactor's files, which write a job as an orchestration does. */
export const loadJobArguments = () => import('@saltern/orchestration');
