export { builtInModules } from './modules.ts';

/** For `saltern check`. */
export const loadArchiveRules = async () => ({
  formatOf: (await import('./archive/reading.ts')).formatOf,
  parseOptions: (await import('./archive/options.ts')).parseOptions,
});
