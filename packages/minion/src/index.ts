export * from './caller.ts';
export * from './open-minion.ts';
export type { Call, Outcome } from '@saltern/runtime';
export type { DaemonOptions, MinionDaemon } from './daemon.ts';

/** The daemon's side, which `salt-call` and `Caller` never load. */
export const loadDaemon = () => import('./daemon.ts');
export const loadJobProcess = () => import('./jobs/job-process.ts');
