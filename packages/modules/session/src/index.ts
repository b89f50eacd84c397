export * from './disabled.ts';
export * from './options.ts';
export { changePauses, EVERY_STATE, readPauses } from './pauses.ts';
export * from './run-given.ts';
export { exclusively, otherRun, RunInProgress } from './run-lock.ts';
export * from './run-tree.ts';
export * from './session.ts';
export * from './shared-record.ts';
export { isFrozen } from './standing-orders.ts';
