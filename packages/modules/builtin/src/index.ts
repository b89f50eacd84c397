export { builtInModules } from './modules.ts';

/** Many calls need no grains. */
export const loadCoreGrains = () => import('./grains/core/index.ts');
