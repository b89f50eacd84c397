import { describeError } from '@saltern/values';
import { CommandEnded } from './flags/command-ended.ts';
import { allWritten, writeError, writeOut } from './output/streams.ts';

/** Leaves the command's exit status in `process.exitCode`, and reports what it throws. */
export async function runToEnd(command: string, run: () => Promise<number>): Promise<void> {
  // Should the event loop run dry before the command ends, that is no success.
  process.exitCode = 1;
  try {
    process.exitCode = await run().finally(allWritten);
  } catch (error) {
    if (error instanceof CommandEnded) {
      writeOut(error.output);
      process.exitCode = error.status;
    } else writeError(`${command}: ${describeError(error)}\n`);
  }
}
