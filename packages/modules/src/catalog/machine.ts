import type { ModuleLoaders } from '@saltern/engine';

/** What a minion tells of itself. */
export const machineModules: ModuleLoaders = {
  disk: () => import('../disk/index.ts'),
  grains: () => import('../grains/index.ts'),
  hashutil: () => import('../hashutil/index.ts'),
  network: () => import('../network/index.ts'),
  ps: () => import('../ps/index.ts'),
  random: () => import('../random/index.ts'),
  saltutil: () => import('../saltutil/sync.ts'),
  status: () => import('../status/index.ts'),
  sys: () => import('../sys/index.ts'),
  test: () => import('../test/functions.ts'),
};
