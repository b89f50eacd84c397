import { pack, unpack } from '@saltern/codecs';
import type { Logger, MinionConfig, MinionSettings } from '@saltern/config';
import { clone, isMapping, type Mapping, UserError } from '@saltern/values';
import { createCatalog } from './catalog.ts';
import type { GrainsProvider } from './module-api.ts';
import { describeOwnFault, followOwnCode } from './own-code.ts';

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

/**
 * What the functions exported from `_grains/` give, in the order of their files, Python's last. What fails is logged,
 * and listed in the grain `_errors`, on which no state run starts.
 */
export async function collectUserGrains(
  { settings, opts }: MinionConfig,
  log: Logger,
  core: Mapping,
  { python } = createCatalog(settings, log),
): Promise<Mapping> {
  const code = followOwnCode(settings, 'grains', log)();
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
    const request = { known: new Map([...core, ...grains]), opts, log, limitSeconds: TIMEOUT_SECONDS, onFault };
    for (const [key, value] of await python.grains(request)) grains.set(key, value);
  }
  return faults.length > 0 ? grains.set('_errors', faults) : grains;
}

export function hasUserGrains(settings: MinionSettings, log: Logger): boolean {
  const { names, python } = followOwnCode(settings, 'grains', log)();
  return names.length + python.length > 0;
}
