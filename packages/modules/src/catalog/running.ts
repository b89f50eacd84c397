import type { ModuleLoaders } from '@saltern/engine';

/** Running states. */
export const runningModules: ModuleLoaders = {
  module: () => import('../module/index.ts'),
  state: () => import('../state/index.ts'),
  test: () => import('../test/states.ts'),
};
