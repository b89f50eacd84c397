// The parts of a master that need no store and no bus, with which salt-ssh serves its hosts.

export { fileHandlers } from './file-handlers.ts';
export { takePush } from './fleet/pushed-files.ts';
export { becomesHealthy, probedOf } from './jobs/health-check.ts';
export { RenderPool } from './render/pool.ts';
export { Rollout } from './rollout/machine.ts';
export { batchPerOf, planOf } from './rollout/plan.ts';
export { callFor, mustBeUndoable, runsStates, undoCall } from './rollout/safeguards.ts';

export const loadErrands = () => import('./jobs/errands.ts');
