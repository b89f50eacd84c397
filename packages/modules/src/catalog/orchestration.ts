import type { ModuleLoaders } from '@saltern/engine';

/** What only an orchestration, which runs on the master, can use. */
export const orchestrationModules: ModuleLoaders = {
  salt: () => import('../orchestration/index.ts'),
};
