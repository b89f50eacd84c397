import type { ModuleLoaders } from '@saltern/engine';

/** Commands, packages and services. */
export const softwareModules: ModuleLoaders = {
  cmd: () => import('../cmd/index.ts'),
  environ: () => import('../environ/index.ts'),
  pkg: () => import('../pkg/index.ts'),
  pkgrepo: () => import('../pkgrepo/index.ts'),
  pip: () => import('../pip/index.ts'),
  npm: () => import('../npm/index.ts'),
  service: () => import('../service/index.ts'),
  alternatives: () => import('../alternatives/index.ts'),
  debconf: () => import('../debconf/index.ts'),
};
