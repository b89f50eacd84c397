import { pack, unpack } from '@saltern/codecs';
import type { Logger, MinionConfig, MinionSettings } from '@saltern/config';
import type { Context } from '@saltern/engine';
import { clone, isMapping, type Mapping, UserError } from '@saltern/values';
import { createBuiltInCatalog, createCatalog } from './catalog/index.ts';
import type { GrainsProvider } from './catalog/module-api.ts';
import { describeOwnFault, followOwnCode } from './catalog/own-code.ts';
import { contextOver } from './own-roots.ts';

const TIMEOUT_SECONDS = 10;

async function grainsFrom(provider: GrainsProvider, core: Mapping): Promise<Mapping> {
  let timer: NodeJS.Timeout | undefined;
  const tooLate = new Promise<never>((_resolve, reject) => {
    const fault = new UserError(`It gave no grains within ${TIMEOUT_SECONDS} seconds`);
    timer = setTimeout(reject, TIMEOUT_SECONDS * 1000, fault);
  });
  try {
    // The round trip refuses here what could not be sent to a master later.
    const grains = unpack(pack((await Promise.race([provider(clone(core)), tooLate])) ?? {}));
    if (!isMapping(grains)) throw new UserError('It must return an object of grains');
    return grains;
  } finally {
    clearTimeout(timer);
  }
}

/** Grains come before the pillar, the tree and its modules, so only our own functions are at hand. */
function contextOfGrains(config: MinionConfig, log: Logger, known: Mapping): Context {
  const refuse = (): never => {
    throw new UserError('This cannot be done while grains are collected');
  };
  const parts = {
    config,
    log,
    catalog: createBuiltInCatalog(),
    grains: { current: refuse, change: refuse, refresh: refuse },
    secrets: { seal: refuse, open: refuse },
    runningJobs: () => [],
  };
  return contextOver(parts, known, new Map(), { environments: refuse, list: refuse, find: refuse });
}

/**
 * What the functions exported from `_grains/` give, in the order of their files, Python's last. What fails is logged,
 * and listed in the grain `_errors`, on which no state run starts.
 */
export async function collectUserGrains(
  config: MinionConfig,
  log: Logger,
  core: Mapping,
  { python } = createCatalog(config.settings, log),
): Promise<Mapping> {
  const code = followOwnCode(config.settings, 'grains', log)();
  const grains: Mapping = new Map();
  const faults: string[] = [];
  const onFault = (message: string): void => void faults.push(message);
  for (const name of code.names) {
    for (const [exported, provider] of Object.entries(code.load(name) ?? {})) {
      if (typeof provider !== 'function' || exported.startsWith('_')) continue;
      try {
        for (const [key, value] of await grainsFrom(provider as GrainsProvider, core)) grains.set(key, value);
      } catch (error) {
        const fault = `Failed to load grains from ${describeOwnFault(error, code.labelOf(name))}`;
        log.error(fault);
        onFault(fault);
      }
    }
    const fault = code.faultOf(name);
    if (fault !== undefined) onFault(fault);
  }
  if (python && code.python.length > 0) {
    const context = contextOfGrains(config, log, new Map([...core, ...grains]));
    const request = { context, limitSeconds: TIMEOUT_SECONDS, onFault };
    for (const [key, value] of await python.grains(request)) grains.set(key, value);
  }
  return faults.length > 0 ? grains.set('_errors', faults) : grains;
}

export function hasUserGrains(settings: MinionSettings, log: Logger): boolean {
  const { names, python } = followOwnCode(settings, 'grains', log)();
  return names.length + python.length > 0;
}
