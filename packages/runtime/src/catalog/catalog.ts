import { type Logger, type MinionSettings, silentLog } from '@saltern/config';
import { compareText } from '@saltern/data';
import type { Catalog, Context, FunctionDefinition, Module, StateDefinition } from '@saltern/engine';
import { builtInModules, type OwnCodeKind } from '@saltern/modules';
import { joined, splitName } from './members.ts';
import { followOwnCode, NO_OWN_CODE, type OwnCode } from './own-code.ts';
import { OwnPython } from './own-python.ts';
import { withPython } from './with-python.ts';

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

export interface MinionCatalog extends Catalog {
  readonly python?: OwnPython;
  /** The catalog with the Python modules too, which only a job has: their `__virtual__` asks for its grains and functions. */
  forJob?(context: () => Context): Catalog;
}

/** Gives the user's code of one kind as it is now. */
type CodeOf = (kind: OwnCodeKind) => OwnCode;

function catalogOver(codeOf: CodeOf, reload: () => void, log: Logger): Catalog {
  const known = new Map<string, { modules: OwnCode; states: OwnCode; parts: readonly Part[] }>();

  /** The user's part first, since it wins. None for a name that is no module. */
  function partsOf(name: string): readonly Part[] {
    const [modules, states] = [codeOf('modules'), codeOf('states')];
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
      const names = [...builtInModules.flatMap(Object.keys), ...codeOf('modules').names, ...codeOf('states').names];
      return [...new Set(names)].sort(compareText);
    },
    findFunction: (fullName) => find(fullName, (part) => part.functions),
    findState: (fullName) => find(fullName, (part) => part.states),
    reload,
  };
}

/** Our modules with the user's own laid over them, function by function. Nothing is loaded before it is named. */
export function createCatalog(settings: MinionSettings, log: Logger): MinionCatalog {
  const followers = new Map<OwnCodeKind, () => OwnCode>();
  const codeOf: CodeOf = (kind) => {
    const follow = followers.get(kind) ?? followOwnCode(settings, kind, log);
    followers.set(kind, follow);
    return follow();
  };
  const catalog = catalogOver(codeOf, () => followers.clear(), log);
  const python = new OwnPython(settings, codeOf);
  return { ...catalog, python, forJob: (context) => withPython(catalog, python, context) };
}

/** For a daemon, which must never run a user's code. */
export const createBuiltInCatalog = (): Catalog =>
  catalogOver(
    () => NO_OWN_CODE,
    () => {},
    silentLog,
  );

/** Whether `_modules/` has a file for this module. The file is not run. */
export function hasUserModule(settings: MinionSettings, name: string): boolean {
  const { names, python } = followOwnCode(settings, 'modules', silentLog)();
  return names.includes(name) || python.some((file) => file.names.includes(name));
}
