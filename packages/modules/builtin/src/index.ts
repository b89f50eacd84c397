export { builtInModules } from './modules.ts';

/** Many calls need no grains. */
export const loadCoreGrains = () => import('@saltern/grains');
