import type { Logger } from '@saltern/config';
import { describeError } from '@saltern/values';

/** For a process that runs users' code: a promise that one module forgot must not cut off the others' work. */
export function surviveStrayErrors(log: Logger): void {
  process.on('unhandledRejection', (error) =>
    log.error(`A promise failed with nobody waiting for it: ${describeError(error)}`),
  );
}
