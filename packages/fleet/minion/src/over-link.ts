export { assembleMinion } from './assemble.ts';
export { returnOf, sendable } from './jobs/execute.ts';
export { remoteOver } from './remote/remote.ts';
export { surviveStrayErrors } from './stray-errors.ts';
