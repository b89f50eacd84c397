import type { ModuleLoaders } from '@saltern/engine';

/** Accounts, and the system files that are edited line by line. */
export const accountModules: ModuleLoaders = {
  file: () => import('../file/edit/index.ts'),
  group: () => import('../group/index.ts'),
  ini: () => import('../ini/index.ts'),
  shadow: () => import('../shadow/index.ts'),
  user: () => import('../user/index.ts'),
};
