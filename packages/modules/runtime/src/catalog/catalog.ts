import { builtInModules } from '@saltern/builtin';
import { type Logger, type MinionSettings, silentLog } from '@saltern/config';
import type { Catalog, Context, FunctionDefinition, Module, StateDefinition } from '@saltern/engine';
import { type KindName, Registry, type Source, splitName } from '@saltern/registry';
import { compareText, obtain } from '@saltern/values';
import { FOLDERS, joined } from './members.ts';
import { followOwnCode, NO_OWN_CODE, type OwnCode, type OwnCodeSettings } from './own-code.ts';
import { OwnPython } from './own-python.ts';
import { beforeOwnCode, restoreProcessState } from './process-state.ts';
import { withPythonFiles } from './python-source.ts';
import { type TreeSource, treeSource } from './tree-source.ts';
import { withBorrowed } from './with-borrowed.ts';
import { withPython } from './with-python.ts';
import { withReplacements } from './with-replacements.ts';

export interface MinionCatalog extends Catalog {
  readonly python?: OwnPython;
  /** Between two renders on a master: what the user's modules made of one minion or event must not reach the next. */
  startAfresh?(): void;
  /** The catalog with the Python modules too, which only a job has: their `__virtual__` asks for its grains and functions. */
  forJob?(context: () => Context): Catalog;
}

/** Gives the user's definitions of one kind as they are now. */
type TreeOf = <Definition>(kind: KindName) => TreeSource<Definition>;

/** Ours may have to load a file to answer. */
type Answer<Definition> = Definition | Promise<Definition | undefined>;

function catalogOver(treeOf: TreeOf, reload: () => void): Catalog {
  function registryOf<Definition>(members: keyof Module): Registry<Answer<Definition>> {
    const ours: Source<Answer<Definition>> = {
      names: () => builtInModules.names,
      find: (name) => builtInModules.member(members, ...splitName(name)) as Promise<Definition | undefined>,
    };
    return new Registry(FOLDERS[members], { tree: treeOf(FOLDERS[members]), ours });
  }
  const whyMissing = (fullName: string, members: keyof Module) => registryOf(members).whyMissing(fullName);

  return {
    whyMissing,
    isBroken: (fullName, members) => whyMissing(fullName, members) !== undefined,
    async module(name) {
      const functions = treeOf<FunctionDefinition>('modules').membersOf(name);
      const states = treeOf<StateDefinition>('states').membersOf(name);
      const ours = await builtInModules.module(name);
      return ours || functions || states ? joined([ours ?? {}, { functions, states }]) : undefined;
    },
    moduleNames: async () =>
      [...new Set([...registryOf('functions').names(), ...registryOf('states').names()])].sort(compareText),
    findFunction: async (fullName) => registryOf<FunctionDefinition>('functions').find(fullName),
    findState: async (fullName) => registryOf<StateDefinition>('states').find(fullName),
    reload,
  };
}

/** Our modules with the user's own laid over them, function by function. Nothing is loaded before it is named. */
export function createCatalog(settings: OwnCodeSettings, log: Logger, masterId?: () => Promise<string>): MinionCatalog {
  const followers = new Map<KindName, () => OwnCode>();
  const codeOf = (kind: KindName): OwnCode => {
    const follow = followers.get(kind) ?? followOwnCode(settings, kind, log);
    followers.set(kind, follow);
    return follow();
  };
  const sources = new Map<KindName, { code: OwnCode; source: TreeSource<unknown> }>();
  const treeOf: TreeOf = <Definition>(kind: KindName) => {
    const code = codeOf(kind);
    if (sources.get(kind)?.code !== code) sources.set(kind, { code, source: treeSource(kind, code, log) });
    return sources.get(kind)?.source as TreeSource<Definition>;
  };
  const python = new OwnPython(settings, codeOf, masterId);
  // As they were when first asked for, so that a run's many files cost one `stat`. A sync reloads them.
  const extensions = new Map<KindName, Source<unknown>>();
  const catalog: Catalog = {
    ...catalogOver(treeOf, () => {
      for (const kept of [followers, sources, extensions]) kept.clear();
      python.reload();
    }),
    own<Definition>(kind: KindName) {
      return obtain(extensions, kind, () =>
        withPythonFiles(treeOf(kind), kind, python, settings),
      ) as Source<Definition>;
    },
    beforeOwnCode,
  };
  const startAfresh = (): void => {
    catalog.reload();
    restoreProcessState();
  };
  return {
    ...catalog,
    python,
    startAfresh,
    forJob(context) {
      const own = withPython(catalog, python, context);
      const { borrowedFunctions, ...whole } = withBorrowed(own, python, settings, context);
      return withReplacements({ own, whole, borrowedFunctions }, () => codeOf('modules'), context);
    },
  };
}

/** For a daemon, which must never run a user's code. */
export const createBuiltInCatalog = (): Catalog =>
  catalogOver(
    (kind) => treeSource(kind, NO_OWN_CODE, silentLog),
    () => {},
  );

const daemonsModules = new WeakMap<MinionSettings, () => OwnCode>();

/** Whether `_modules/` has a file for one of these modules. No file is run. */
export function hasUserModule(settings: MinionSettings, ...wanted: string[]): boolean {
  const follow = daemonsModules.get(settings) ?? followOwnCode(settings, 'modules', silentLog);
  daemonsModules.set(settings, follow);
  const { names, python } = follow();
  return wanted.some((name) => names.includes(name) || python.some((file) => file.names.includes(name)));
}

/** Whether one of our functions has this flag. Nothing is loaded to tell. */
export const builtInHasFlag = (fullName: string, flag: 'inDaemon' | 'isUrgent'): boolean =>
  builtInModules.flagged[flag].includes(fullName);
