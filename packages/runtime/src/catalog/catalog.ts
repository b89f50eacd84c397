import { type Logger, type MinionSettings, silentLog } from '@saltern/config';
import { compareText } from '@saltern/data';
import type { Catalog, FunctionDefinition, Module, StateDefinition } from '@saltern/engine';
import { builtInModules } from '@saltern/modules';
import { followOwnCode, NO_OWN_CODE, type OwnCode } from './own-code.ts';

const SHAPES = {
  modules: { method: 'run', maker: 'defineFunction' },
  states: { method: 'plan', maker: 'defineState' },
} as const;

type Kind = keyof typeof SHAPES;

/** Loads what one family, or the user, brings to a module. */
type Part = () => Promise<Module>;

function loadedOnce(load: Part): Part {
  let part: Promise<Module> | undefined;
  return () => {
    part ??= load();
    return part;
  };
}

/** Without prototypes, so that `test.constructor` is as unknown as any other name. */
function joined(parts: readonly Module[]): Module {
  const functions = Object.assign(Object.create(null), ...parts.map((part) => part.functions));
  return { functions, states: Object.assign(Object.create(null), ...parts.map((part) => part.states)) };
}

function isDefinition(exported: unknown, method: string): boolean {
  const { args, [method]: action } = Object(exported);
  return typeof action === 'function' && typeof args?.safeParse === 'function' && typeof args.shape === 'object';
}

function ownDefinitions<Definition>(code: OwnCode, kind: Kind, name: string, log: Logger): Record<string, Definition> {
  const exports = code.load(name);
  if (exports === undefined) return {};
  const { method, maker } = SHAPES[kind];
  const found = Object.entries(exports).filter(([, exported]) => isDefinition(exported, method));
  if (found.length === 0)
    log.warn(`${code.labelOf(name)} exports nothing made by ${maker} with \`args: z.object(...)\``);
  return Object.fromEntries(found) as Record<string, Definition>;
}

function splitName(fullName: string): [module: string, member: string] {
  const dot = fullName.indexOf('.');
  return dot < 0 ? ['', ''] : [fullName.slice(0, dot), fullName.slice(dot + 1)];
}

function catalogOver(followKind: (kind: Kind) => () => OwnCode, log: Logger): Catalog {
  const follow = () => ({ modules: followKind('modules'), states: followKind('states') });
  let own = follow();
  const known = new Map<string, { modules: OwnCode; states: OwnCode; parts: readonly Part[] }>();

  /** The user's part first, since it wins. None for a name that is no module. */
  function partsOf(name: string): readonly Part[] {
    const [modules, states] = [own.modules(), own.states()];
    const found = known.get(name);
    if (found?.modules === modules && found.states === states) return found.parts;
    const loaders = builtInModules.flatMap((family) => (Object.hasOwn(family, name) && family[name]) || []);
    if (loaders.length === 0 && ![...modules.names, ...states.names].includes(name)) return [];
    const users: Module = {
      functions: ownDefinitions<FunctionDefinition>(modules, 'modules', name, log),
      states: ownDefinitions<StateDefinition>(states, 'states', name, log),
    };
    const parts = [async () => users, ...loaders.toReversed()].map(loadedOnce);
    known.set(name, { modules, states, parts });
    return parts;
  }

  /** Loads no more parts than it takes to find the member. */
  async function find<Definition>(
    fullName: string,
    membersOf: (part: Module) => Readonly<Record<string, Definition>> | undefined,
  ): Promise<Definition | undefined> {
    const [name, member] = splitName(fullName);
    for (const load of partsOf(name)) {
      const members = membersOf(await load()) ?? {};
      if (Object.hasOwn(members, member)) return members[member];
    }
    return undefined;
  }

  return {
    async module(name) {
      const parts = partsOf(name).toReversed();
      return parts.length > 0 ? joined(await Promise.all(parts.map((load) => load()))) : undefined;
    },
    async moduleNames() {
      const names = [...builtInModules.flatMap(Object.keys), ...own.modules().names, ...own.states().names];
      return [...new Set(names)].sort(compareText);
    },
    findFunction: (fullName) => find(fullName, (part) => part.functions),
    findState: (fullName) => find(fullName, (part) => part.states),
    reload() {
      own = follow();
    },
  };
}

/** Our modules with the user's own laid over them, function by function. Nothing is loaded before it is named. */
export const createCatalog = (settings: MinionSettings, log: Logger): Catalog =>
  catalogOver((kind) => followOwnCode(settings, kind, log), log);

/** For a daemon, which must never run a user's code. */
export const createBuiltInCatalog = (): Catalog => catalogOver(() => () => NO_OWN_CODE, silentLog);

/** Whether `_modules/` has a file for this module. The file is not run. */
export const hasUserModule = (settings: MinionSettings, name: string): boolean =>
  followOwnCode(settings, 'modules', silentLog)().names.includes(name);
