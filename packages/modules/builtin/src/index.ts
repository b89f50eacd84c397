import type { ReadContext } from '@saltern/kit';

export { builtInModules } from './modules.ts';

/** For `saltern check`. */
export const loadArchiveRules = async () => ({
  formatOf: (await import('./archive/reading.ts')).formatOf,
  parseOptions: (await import('./archive/options.ts')).parseOptions,
});

/** For `saltern test` and `saltern impact`. */
export const loadSerializer = async () => (await import('./file/serialize/serialize.ts')).serializedBy;
export { type Replacements, withReplacements } from './replacements.ts';

/** Whether one of our providers can manage this machine's packages. */
export const hasPackageProvider = async (context: ReadContext): Promise<boolean> =>
  (await import('./pkg/choose.ts')).hasOurManager(context);

/** For a minion's report of its packages, and the master's search of those. */
export const loadPackageManagers = (): Promise<typeof import('./pkg/choose.ts')> => import('./pkg/choose.ts');
export const loadVersionOrders = async () => ({
  ...(await import('./pkg/version-order.ts')),
  ...(await import('./pkg/version-spec.ts')),
});
