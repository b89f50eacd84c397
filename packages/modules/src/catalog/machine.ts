import type { ModuleLoaders } from '@saltern/engine';

/** What a minion tells of itself. */
export const machineModules: ModuleLoaders = {
  grains: () => import('../grains/index.ts'),
  saltutil: () => import('../saltutil/sync.ts'),
  test: () => import('../test/functions.ts'),
};
