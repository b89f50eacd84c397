export type { Running } from './master.ts';

// The daemon and its render workers are separate processes, and neither loads the other's code.

export const loadMaster = () => import('./entry.ts');
export const loadRenderWorker = () => import('./render/worker.ts');
export const loadOrchestration = () => import('./orchestration/process.ts');
export const loadWithoutDaemon = () => import('./without-daemon.ts');
export type { RenderPool } from './render/pool.ts';
