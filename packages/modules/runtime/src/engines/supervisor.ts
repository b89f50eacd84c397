import { setTimeout as sleep } from 'node:timers/promises';
import { Child, ChildEndedError } from '@saltern/channel';
import type { Logger, MasterConfig, MinionConfig } from '@saltern/config';
import { Registry, syncedElsewhere } from '@saltern/registry';
import { describeError, type Mapping, str } from '@saltern/values';

export interface EngineCalls {
  /** Resolves when the engine returns. */
  engine(given: Mapping, module: string, options: Mapping): Promise<void>;
}

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
const LOOK_FOR_SYNC_MS = 5000;

/** Keeps each engine of the config running in a process that `command` starts. */
export function supervise(
  { settings, given }: MasterConfig | MinionConfig,
  log: Logger,
  command: readonly string[],
): () => Promise<void> {
  const children = new Set<Child<EngineCalls>>();
  let isStopped = false;

  /** None of the tree's code is run to tell. */
  function whyMissing(module: string): string | undefined {
    try {
      new Registry('engines', { tree: syncedElsewhere(settings, 'engines', () => true) }, settings).require(module);
      return undefined;
    } catch (error) {
      return describeError(error);
    }
  }

  /** Gives how it ended. */
  async function runOnce(module: string, options: Mapping): Promise<string> {
    let child: Child<EngineCalls> | undefined;
    try {
      child = new Child(command);
      children.add(child);
      await child.call('engine', [given, module, options]);
      return 'it returned';
    } catch (error) {
      return `${error instanceof ChildEndedError ? 'its process ' : ''}${describeError(error)}`;
    } finally {
      await child?.kill();
      if (child) children.delete(child);
    }
  }

  async function keepRunning(name: string, declared: Mapping): Promise<void> {
    const module = str(declared.get('engine_module') ?? name);
    const options = new Map([...declared].filter(([key]) => key !== 'engine_module'));
    let missing = whyMissing(module);
    if (missing) log.error(`The engine '${name}' is not started: ${missing}`);
    while (missing && !isStopped) {
      await sleep(LOOK_FOR_SYNC_MS, undefined, { ref: false });
      missing = whyMissing(module);
    }
    for (let pauseMs = FIRST_PAUSE_MS; !isStopped; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      log.info(`Starting the engine '${name}'`);
      const startedAtMs = performance.now();
      const ending = await runOnce(module, options);
      if (isStopped) return;
      if (performance.now() - startedAtMs > LONGEST_PAUSE_MS) pauseMs = FIRST_PAUSE_MS;
      log.error(`The engine '${name}' has ended, and starts again in ${pauseMs / 1000} s: ${ending}`);
      await sleep(pauseMs, undefined, { ref: false });
    }
  }

  for (const entry of settings.engines)
    for (const [name, options] of entry) void keepRunning(name, options ?? new Map());
  return async () => {
    isStopped = true;
    await Promise.all(Array.from(children, (child) => child.kill()));
  };
}
