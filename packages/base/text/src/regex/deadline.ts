import { createContext, Script } from 'node:vm';

let runner: { script: Script; context: { work?: () => unknown } } | undefined;

/**
 * Runs a match, and throws `late()` if it takes too long. A script's timeout is the only way to interrupt a regular
 * expression. It stops wherever it is and runs no `finally`, so the work must change nothing that outlives it: that is
 * why the package does not export this. It starts a thread for each call, so spare it work that cannot be slow.
 */
export function withDeadline<T>(timeoutMs: number, work: () => T, late: () => Error): T {
  runner ??= { script: new Script('work()'), context: createContext({}) };
  const { script, context } = runner;
  context.work = work;
  try {
    return script.runInContext(context, { timeout: timeoutMs });
  } catch (error) {
    // The error belongs to the script's realm, where it is no instance of our `Error`.
    const code = (error as { code?: unknown } | undefined)?.code;
    throw code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? late() : error;
  } finally {
    context.work = undefined;
  }
}
