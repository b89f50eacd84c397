import { builtInModules } from '@saltern/builtin';
import { type Logger, type MinionSettings, silentLog } from '@saltern/config';
import type { Catalog, Context, FunctionDefinition, Module, StateDefinition } from '@saltern/engine';
import { compareText } from '@saltern/values';
import { FOLDERS, joined, MENDING_MODULE, splitName } from './members.ts';
import { followOwnCode, NO_OWN_CODE, type OwnCode } from './own-code.ts';
import { OwnPython } from './own-python.ts';
import { restoreProcessState } from './process-state.ts';
import type { OwnCodeKind } from './sync/synced-code.ts';
import { withPython } from './with-python.ts';

const SHAPES = {
  modules: { method: 'run', maker: 'defineFunction' },
  states: { method: 'plan', maker: 'defineState' },
} as const;

type Kind = keyof typeof SHAPES;

function isDefinition(exported: unknown, method: string): boolean {
  const { args, [method]: action } = Object(exported);
  return typeof action === 'function' && typeof args?.safeParse === 'function' && typeof args.shape === 'object';
}

function ownDefinitions(code: OwnCode, kind: Kind, name: string, log: Logger): object {
  const exports = code.load(name);
  if (exports === undefined) return {};
  const { method, maker } = SHAPES[kind];
  const found = Object.entries(exports).filter(([, exported]) => isDefinition(exported, method));
  if (found.length === 0)
    log.warn(`${code.labelOf(name)} exports nothing made by ${maker} with \`args: z.object(...)\``);
  return Object.fromEntries(found);
}

export interface MinionCatalog extends Catalog {
  readonly python?: OwnPython;
  /** Between two renders on a master: what the user's modules made of one minion or event must not reach the next. */
  startAfresh?(): void;
  /** The catalog with the Python modules too, which only a job has: their `__virtual__` asks for its grains and functions. */
  forJob?(context: () => Context): Catalog;
}

/** Gives the user's code of one kind as it is now. */
type CodeOf = (kind: OwnCodeKind) => OwnCode;

function catalogOver(codeOf: CodeOf, reload: () => void, log: Logger): Catalog {
  const defined = new WeakMap<OwnCode, Map<string, object>>();

  function usersOf<Definition>(kind: Kind, name: string): Record<string, Definition> | undefined {
    const code = codeOf(kind);
    if (!code.names.includes(name)) return undefined;
    const byName = defined.get(code) ?? new Map<string, object>();
    defined.set(code, byName);
    if (!byName.has(name)) byName.set(name, ownDefinitions(code, kind, name, log));
    return byName.get(name) as Record<string, Definition>;
  }

  /** The user's wins. */
  async function find<Definition>(
    kind: Kind,
    fullName: string,
    members: keyof Module,
  ): Promise<Definition | undefined> {
    const [name, member] = splitName(fullName);
    const users = usersOf<Definition>(kind, name);
    if (users && Object.hasOwn(users, member)) return users[member];
    if (users && name !== MENDING_MODULE && codeOf(kind).faultOf(name) !== undefined) return undefined;
    return builtInModules.member(members, name, member) as Promise<Definition | undefined>;
  }

  const whyMissing = (fullName: string, kind: keyof typeof FOLDERS): string | undefined =>
    codeOf(FOLDERS[kind]).faultOf(splitName(fullName)[0]);

  return {
    whyMissing,
    isBroken: (fullName, kind) => whyMissing(fullName, kind) !== undefined,
    async module(name) {
      const functions = usersOf<FunctionDefinition>('modules', name);
      const states = usersOf<StateDefinition>('states', name);
      const ours = await builtInModules.module(name);
      return ours || functions || states ? joined([ours ?? {}, { functions, states }]) : undefined;
    },
    async moduleNames() {
      const names = [...builtInModules.names, ...codeOf('modules').names, ...codeOf('states').names];
      return [...new Set(names)].sort(compareText);
    },
    findFunction: (fullName) => find('modules', fullName, 'functions'),
    findState: (fullName) => find('states', fullName, 'states'),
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
  const startAfresh = (): void => {
    catalog.reload();
    restoreProcessState();
  };
  return { ...catalog, python, startAfresh, forJob: (context) => withPython(catalog, python, context) };
}

/** For a daemon, which must never run a user's code. */
export const createBuiltInCatalog = (): Catalog =>
  catalogOver(
    () => NO_OWN_CODE,
    () => {},
    silentLog,
  );

const daemonsModules = new WeakMap<MinionSettings, () => OwnCode>();

/** Whether `_modules/` has a file for this module. The file is not run. */
export function hasUserModule(settings: MinionSettings, name: string): boolean {
  const follow = daemonsModules.get(settings) ?? followOwnCode(settings, 'modules', silentLog);
  daemonsModules.set(settings, follow);
  const { names, python } = follow();
  return names.includes(name) || python.some((file) => file.names.includes(name));
}
