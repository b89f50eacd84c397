import { existsSync } from 'node:fs';
import { builtInModules } from '@saltern/builtin';
import type { MinionSettings } from '@saltern/config';
import type { Catalog } from '@saltern/engine';
import { MODULE_OF_SALT_FILE, splitName } from '@saltern/registry';
import { str } from '@saltern/values';

type Kind = 'functions' | 'states';

/** Salt's settings name a module by its file. Those of other systems, which configs list too, do not count. */
function saltFilesOf(module: string): readonly string[] {
  if (module === 'pkg')
    return [existsSync('/etc/debian_version') ? 'aptpkg' : existsSync('/etc/products.d') ? 'zypperpkg' : 'yumpkg'];
  if (module !== 'service') return [...MODULE_OF_SALT_FILE].flatMap(([file, own]) => (own === module ? file : []));
  return existsSync('/run/systemd/system') ? ['systemd_service', 'systemd'] : ['debian_service', 'rh_service'];
}

/** The module whose functions Salt's states of this name work with, where it is not that name's first word. */
const FOUNDATIONS = new Map([
  ['alias', 'aliases'],
  ['beacon', 'beacons'],
  ['blockdev', 'disk'],
  ['host', 'hosts'],
  ['loop', undefined],
  ['module', undefined],
  ['pkgrepo', 'pkg'],
  ['process', 'ps'],
  ['salt', 'saltutil'],
  ['stateconf', undefined],
  ['test', undefined],
]);

/** The modules whose functions Salt's states of this name may call, such as `postgres` for `postgres_user`. */
export function foundationsOf(module: string): string[] {
  const first = FOUNDATIONS.has(module) ? FOUNDATIONS.get(module) : (module.split('_')[0] as string);
  return first === undefined ? [] : first === 'user' ? [first, 'shadow'] : [first];
}

/** These read `providers` themselves. */
const WITH_PROVIDERS = ['pkg', 'service'];

const isListed = (module: string, list: readonly string[]): boolean =>
  list.length > 0 && [module, ...saltFilesOf(module)].some((name) => list.includes(name));

function objectionToFunctions(settings: MinionSettings, module: string): string | undefined {
  const { disable_modules, whitelist_modules, providers } = settings;
  if (isListed(module, disable_modules)) return `The setting 'disable_modules' forbids the module '${module}'.`;
  if (whitelist_modules.length > 0 && !isListed(module, whitelist_modules))
    return `The setting 'whitelist_modules' does not list the module '${module}'.`;
  const provider = WITH_PROVIDERS.includes(module) ? null : (providers.get(module) ?? null);
  if (provider === null || isListed(module, [str(provider)])) return undefined;
  return `The setting 'providers' gives the module '${module}' to '${str(provider)}', which is not supported.`;
}

/** Our states work on the machine directly, so they are judged here. A user's are stopped at the functions that they call. */
function objectionToStates(settings: MinionSettings, module: string): string | undefined {
  if (isListed(module, settings.disable_states)) return `The setting 'disable_states' forbids the module '${module}'.`;
  if (!builtInModules.names.includes(module)) return undefined;
  const [foundation] = foundationsOf(module);
  return foundation && objectionToFunctions(settings, foundation);
}

/** The catalog without what the settings forbid. */
export function restricted(whole: Catalog, settings: MinionSettings): Catalog {
  const { disable_modules, whitelist_modules, disable_states, providers } = settings;
  if (disable_modules.length + whitelist_modules.length + disable_states.length + providers.size === 0) return whole;
  const objection = (kind: Kind, module: string): string | undefined =>
    (kind === 'functions' ? objectionToFunctions : objectionToStates)(settings, module);
  const allows = (kind: Kind, fullName: string): boolean => objection(kind, splitName(fullName)[0]) === undefined;
  return {
    ...whole,
    findFunction: async (name) => (allows('functions', name) ? whole.findFunction(name) : undefined),
    findState: async (name) => (allows('states', name) ? whole.findState(name) : undefined),
    async module(name) {
      const kinds = (['functions', 'states'] as const).filter((kind) => objection(kind, name) === undefined);
      const module = kinds.length > 0 ? await whole.module(name) : undefined;
      return module && Object.fromEntries(kinds.map((kind) => [kind, module[kind]]));
    },
    isBroken: (fullName, kind) => allows(kind, fullName) && whole.isBroken?.(fullName, kind) === true,
    whyMissing(fullName, kind) {
      const reason = objection(kind, splitName(fullName)[0]);
      return reason ? `'${fullName}' is not available. ${reason}` : whole.whyMissing?.(fullName, kind);
    },
  };
}
