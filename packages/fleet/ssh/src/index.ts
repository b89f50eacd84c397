export type { RosterHost } from './roster/host.ts';

// The caller and the host are separate machines, and neither loads the other's code.

export const loadSshCaller = () => import('./caller/index.ts');
export const loadSshHost = () => import('./host/process.ts');
export const loadEnrolling = () => import('./enroll/enroll.ts');
export const loadJoining = () => import('./enroll/join.ts');
