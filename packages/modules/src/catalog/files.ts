import type { ModuleLoaders } from '@saltern/engine';

/** Files and what fetches them. */
export const fileModules: ModuleLoaders = {
  archive: () => import('../archive/index.ts'),
  cp: () => import('../cp/index.ts'),
  file: () => import('../file/index.ts'),
  http: () => import('../http/index.ts'),
};

/** Apart, so that a state run need not load them. */
export const fileFunctionModules: ModuleLoaders = {
  file: () => import('../file/functions/index.ts'),
};
