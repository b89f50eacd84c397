import type { Catalog, Context, FunctionDefinition, Module } from '@saltern/engine';
import { borrowedOffer, splitName } from '@saltern/registry';
import { compareText } from '@saltern/values';
import { FOLDERS, joined } from './members.ts';
import type { OwnCodeSettings } from './own-code.ts';
import { borrowedPath, type OwnPython } from './own-python.ts';

type Kind = keyof typeof FOLDERS;

const KINDS = Object.keys(FOLDERS) as Kind[];

/** One job's catalog, in which the Salt of `borrow_from` has whatever function or state the others lack. */
export function withBorrowed(
  others: Catalog,
  python: OwnPython,
  settings: OwnCodeSettings,
  context: () => Context,
): Catalog & { borrowedFunctions?(module: string): Promise<Record<string, FunctionDefinition>> } {
  if (settings.borrow_from === undefined) return others;
  const offerOf = (kind: Kind) => borrowedOffer(settings, FOLDERS[kind]);
  const pathsOf = (kind: Kind, module: string): string[] =>
    (offerOf(kind).files.get(module) ?? []).map((file) => borrowedPath(FOLDERS[kind], file));

  function partsOf(kind: Kind, module: string): Promise<Module[]> {
    const paths = pathsOf(kind, module);
    // While all have declined they are asked again, as a state may have installed their program.
    const hasOne = paths.some((path) => python.known(path)?.names.includes(module));
    return python.partsIn(paths, module, context, hasOne ? 'quick' : 'thorough');
  }

  async function find<K extends Kind>(kind: K, fullName: string): Promise<NonNullable<Module[K]>[string] | undefined> {
    if (others.isBroken?.(fullName, kind)) return undefined;
    const [module, member] = splitName(fullName);
    return joined((await partsOf(kind, module)).reverse())[kind]?.[member] as NonNullable<Module[K]>[string];
  }

  const outcomesOf = (kind: Kind, fullName: string) =>
    pathsOf(kind, splitName(fullName)[0]).map((path) => python.known(path));

  function whyDeclined(fullName: string, kind: Kind): string | undefined {
    const reasons = outcomesOf(kind, fullName).map((file) => file?.reason);
    if (reasons.length === 0 || reasons.includes(undefined)) return undefined;
    return `'${splitName(fullName)[0]}' __virtual__ returned False${reasons[0] ? `: ${reasons[0]}` : ''}`;
  }

  return {
    ...others,
    borrowedFunctions: async (module) => joined((await partsOf('functions', module)).reverse()).functions ?? {},
    findFunction: async (fullName) => (await others.findFunction(fullName)) ?? find('functions', fullName),
    findState: async (fullName) => (await others.findState(fullName)) ?? find('states', fullName),
    async module(name) {
      const [other, borrowed]: [Module | undefined, Module[]] = [await others.module(name), []];
      for (const kind of KINDS) borrowed.push(...(await partsOf(kind, name)));
      return borrowed.length === 0 ? other : joined([...borrowed.reverse(), other ?? {}]);
    },
    async moduleNames() {
      const names = [...(await others.moduleNames()), ...KINDS.flatMap((kind) => [...offerOf(kind).files.keys()])];
      return [...new Set(names)].sort(compareText);
    },
    whyMissing: (fullName, kind) =>
      others.whyMissing?.(fullName, kind) ?? offerOf(kind).fault ?? whyDeclined(fullName, kind),
    isBroken: (fullName, kind) =>
      others.isBroken?.(fullName, kind) ||
      offerOf(kind).fault !== undefined ||
      outcomesOf(kind, fullName).some((file) => file?.hasFailed),
  };
}
