import type { ReadContext } from '@saltern/kit';

export { builtInModules } from './modules.ts';

/** For `saltern check`. */
export const loadArchiveRules = async () => ({
  formatOf: (await import('./archive/reading.ts')).formatOf,
  parseOptions: (await import('./archive/options.ts')).parseOptions,
});
export { type Replacements, withReplacements } from './replacements.ts';

/** Whether one of our providers can manage this machine's packages. */
export const hasPackageProvider = async (context: ReadContext): Promise<boolean> =>
  (await import('./pkg/choose.ts')).hasOurManager(context);
