export { FINDING_KINDS, findingsReport } from './findings-report.ts';
export { reportAsJunit } from './junit.ts';
export type { CiReport, Outcome } from './outcome.ts';
export { repositoryAround } from './repository.ts';
export { reportAsSarif } from './sarif.ts';
