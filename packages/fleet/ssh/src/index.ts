export type { RosterHost } from './roster/host.ts';

// The caller and the host are separate machines, and neither loads the other's code.
// The login shell only starts `/bin/sh`, which gets scripts on its input. A shell reads ahead, so nothing is sent until it
// has asked with a marked line. The job's process is then a minion whose `MasterLink` is that stream.

export const loadSshCaller = () => import('./caller/index.ts');
export const loadSshHost = () => import('./host/process.ts');
export const loadEnrolling = () => import('./enroll/enroll.ts');
export const loadJoining = () => import('./enroll/join.ts');
