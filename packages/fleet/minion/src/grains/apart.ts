import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, writeFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pack, unpack } from '@saltern/codecs';
import { createDaemonLogger, type Logger, type MinionConfig, restoreMinionConfig } from '@saltern/config';
import { collectUserGrains, hasUserGrains } from '@saltern/runtime';
import { type Mapping, messageOf } from '@saltern/values';
import { surviveStrayErrors } from '../stray-errors.ts';

const TIMEOUT_MS = 60_000;
/** Not standard output, where users' code may print. */
const RESULT_DESCRIPTOR = 3;

/** The grains of `_grains/`, from a process of their own: no fault in them may cost the daemon, the way to mend it. */
export async function userGrainsApart(
  config: MinionConfig,
  log: Logger,
  core: Mapping,
  command: readonly string[],
): Promise<Mapping> {
  if (!hasUserGrains(config.settings, log)) return new Map();
  const [program = '', ...args] = command;
  let cause: string;
  try {
    const child = spawn(program, args, {
      stdio: ['pipe', 'ignore', 'inherit', 'pipe'],
      timeout: TIMEOUT_MS,
      killSignal: 'SIGKILL',
    });
    child.stdin?.on('error', () => {}).end(pack([config.given, core]));
    const [result, [status, signal]] = await Promise.all([
      buffer(child.stdio[RESULT_DESCRIPTOR] as Readable),
      once(child, 'exit'),
    ]);
    if (result.length > 0) return unpack(result) as Mapping;
    cause = `their process ended with ${signal ?? `status ${status}`}`;
  } catch (error) {
    cause = messageOf(error);
  }
  const fault = `Failed to load grains from _grains/: ${cause}`;
  log.error(fault);
  return new Map([['_errors', [fault]]]);
}

export async function runGrainsProcess(): Promise<void> {
  const [given, core] = unpack(await buffer(process.stdin)) as [Mapping, Mapping];
  const config = restoreMinionConfig(given);
  const log = createDaemonLogger(config.settings);
  surviveStrayErrors(log);
  writeFileSync(RESULT_DESCRIPTOR, pack(await collectUserGrains(config, log, core)));
  closeSync(RESULT_DESCRIPTOR);
}
