import type { ModuleLoaders } from '@saltern/engine';

/** What needs a master, the daemon or the minion's keys. */
export const fleetModules: ModuleLoaders = {
  cp: () => import('../cp/receiving.ts'),
  event: () => import('../event/index.ts'),
  key: () => import('../key/index.ts'),
  mine: () => import('../mine/index.ts'),
  minion: () => import('../minion/index.ts'),
  saltutil: () => import('../saltutil/jobs.ts'),
  secret: () => import('../secret/index.ts'),
};
