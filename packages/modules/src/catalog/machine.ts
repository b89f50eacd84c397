import type { ModuleLoaders } from '@saltern/engine';

/** What a minion tells of itself. */
export const machineModules: ModuleLoaders = {
  grains: () => import('../grains/index.ts'),
  test: () => import('../test/functions.ts'),
};
