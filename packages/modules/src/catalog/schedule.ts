import type { ModuleLoaders } from '@saltern/engine';

/** What tells the daemon what to do by itself. */
export const scheduleModules: ModuleLoaders = {
  beacon: () => import('../beacons/states.ts'),
  beacons: () => import('../beacons/functions.ts'),
  schedule: () => import('../schedule/index.ts'),
};
