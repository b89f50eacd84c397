import { builtInModules, hasPackageProvider } from '@saltern/builtin';
import type { Catalog, Context, FunctionDefinition } from '@saltern/engine';
import { splitName } from '@saltern/registry';
import type { OwnCode } from './own-code.ts';
import { foundationsOf } from './restrictions.ts';

type Functions = Map<string, FunctionDefinition>;

/** What Salt's states work through, though we have no function of that name. */
const ONLY_IN_SALT = /^(file\.(manage_file|get_managed|check_managed_changes|check_perms)|service\.full_restart)$/;

interface Layers {
  /** Ours and the tree's. */
  readonly own: Catalog;
  /** With what is borrowed too. */
  readonly whole: Catalog;
  /** Absent without `borrow_from`. */
  readonly borrowedFunctions?: (module: string) => Promise<Record<string, FunctionDefinition>>;
}

/**
 * One job's catalog, in which our states know of the functions that the tree has replaced. A borrowed Salt's `pkg`
 * replaces ours where we have no provider.
 */
export function withReplacements(
  { own, whole, borrowedFunctions }: Layers,
  modules: () => OwnCode,
  context: () => Context,
): Catalog {
  let code: OwnCode | undefined;

  function hasFileFor(module: string): boolean {
    code ??= modules();
    return code.names.includes(module) || code.python.some(({ names }) => names.includes(module));
  }

  async function ofTree(module: string): Promise<Functions> {
    if (!hasFileFor(module)) return new Map();
    const [all, ours] = [
      (await own.module(module))?.functions ?? {},
      (await builtInModules.module(module))?.functions ?? {},
    ];
    const isReplaced = ([name, definition]: [string, FunctionDefinition]): boolean =>
      Object.hasOwn(ours, name) ? ours[name] !== definition : ONLY_IN_SALT.test(`${module}.${name}`);
    return new Map(Object.entries(all).filter(isReplaced));
  }

  async function borrowed(module: string): Promise<Functions> {
    const isWanted = module === 'pkg' && borrowedFunctions && !(await hasPackageProvider(context()));
    return new Map(isWanted ? Object.entries(await borrowedFunctions(module)) : []);
  }

  return {
    ...whole,
    async findFunction(fullName) {
      if (borrowedFunctions === undefined || !fullName.startsWith('pkg.')) return whole.findFunction(fullName);
      const [found, [module, name]] = [await whole.findFunction(fullName), splitName(fullName)];
      const lent = await borrowed(module);
      // Ours would only fail there, while Salt's code does without a function that is missing.
      if (lent.size === 0 || found !== (await builtInModules.member('functions', module, name))) return found;
      return found && lent.get(name);
    },
    async findState(fullName) {
      const [state, [module, name]] = [await whole.findState(fullName), splitName(fullName)];
      const bases = foundationsOf(module).filter((base) => hasFileFor(base) || (base === 'pkg' && borrowedFunctions));
      if (bases.length === 0 || state === undefined || state !== (await builtInModules.member('states', module, name)))
        return state;
      const { overReplaced } = await import('./replaced-state.ts');
      let adapted = state;
      for (const base of bases) {
        const [tree, lent] = [await ofTree(base), await borrowed(base)];
        const fault = own.isBroken?.(`${base}.*`, 'functions') ? own.whyMissing?.(`${base}.*`, 'functions') : undefined;
        adapted = overReplaced(adapted, fullName, { module: base, tree, lent, fault });
      }
      return adapted;
    },
    reload() {
      code = undefined;
      whole.reload();
    },
  };
}
