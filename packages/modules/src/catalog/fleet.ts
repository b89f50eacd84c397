import type { ModuleLoaders } from '@saltern/engine';

/** What needs a master or the daemon. */
export const fleetModules: ModuleLoaders = {};
