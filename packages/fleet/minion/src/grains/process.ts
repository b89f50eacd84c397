import { readFileSync, writeFileSync } from 'node:fs';
import { Child, ChildEndedError, hasParentChannel, serveParent } from '@saltern/channel';
import { pack, unpack } from '@saltern/codecs';
import { createDaemonLogger, type Logger, type MinionConfig, restoreMinionConfig } from '@saltern/config';
import { collectUserGrains, hasUserGrains } from '@saltern/runtime';
import { type Mapping, messageOf } from '@saltern/values';
import type { look } from '../beacons/own-beacon.ts';
import type { surveyDrift } from '../drift/survey.ts';
import type { runOwnEngine } from '../own-engine.ts';
import type { listPackages } from '../packages/listing.ts';
import { surviveStrayErrors } from '../stray-errors.ts';

const TIMEOUT_MS = 60_000;

const CALLS = {
  collect(given: Mapping, core: Mapping): Promise<Mapping> {
    const config = restoreMinionConfig(given);
    const log = createDaemonLogger(config.settings);
    surviveStrayErrors(log);
    return collectUserGrains(config, log, core);
  },
  look: async (...given: Parameters<typeof look>) => (await import('../beacons/own-beacon.ts')).look(...given),
  drift: async (...given: Parameters<typeof surveyDrift>) => (await import('../drift/survey.ts')).surveyDrift(...given),
  packages: async (...given: Parameters<typeof listPackages>) =>
    (await import('../packages/listing.ts')).listPackages(...given),
  engine: async (...given: Parameters<typeof runOwnEngine>) =>
    (await import('../own-engine.ts')).runOwnEngine(...given),
};

/** What the daemon has the tree's code do for it. */
export type OwnCodeCalls = typeof CALLS;

/** The grains of `_grains/`, from a process of their own: no fault in them may cost the daemon, the way to mend it. */
export async function userGrainsFromProcess(
  config: MinionConfig,
  log: Logger,
  core: Mapping,
  command: readonly string[],
): Promise<Mapping> {
  if (!hasUserGrains(config.settings, log)) return new Map();
  let child: Child<typeof CALLS> | undefined;
  try {
    child = new Child(command);
    return await child.call('collect', [config.given, core], { ms: TIMEOUT_MS });
  } catch (error) {
    const fault = `Failed to load grains from _grains/: ${error instanceof ChildEndedError ? 'their process ' : ''}${messageOf(error)}`;
    log.error(fault);
    return new Map([['_errors', [fault]]]);
  } finally {
    child?.close(TIMEOUT_MS);
  }
}

export async function runGrainsProcess(): Promise<never> {
  if (hasParentChannel()) return serveParent(CALLS);
  // For a daemon of release 0.1 that has been upgraded, and whose grains must hold until a state has restarted it.
  writeFileSync(3, pack(await CALLS.collect(...(unpack(readFileSync(0)) as [Mapping, Mapping]))));
  process.exit(0);
}
