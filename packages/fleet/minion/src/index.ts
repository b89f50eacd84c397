export type { Call, Outcome } from '@saltern/runtime';
export * from './caller.ts';
export * from './open-minion.ts';

/** The daemon's side, which `salt-call` and `Caller` never load. */
export const loadDaemon = () => import('./daemon.ts');
export const loadJobProcess = () => import('./jobs/job-process.ts');
export const loadDiagnosis = () => import('./diagnosis.ts');
export const loadGrainsProcess = () => import('./grains/process.ts');

/** For a minion whose master is at the other end of some other link. */
export const loadOverLink = () => import('./over-link.ts');
