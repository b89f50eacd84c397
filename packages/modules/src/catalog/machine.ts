import type { ModuleLoaders } from '@saltern/engine';

/** What a minion tells of itself. */
export const machineModules: ModuleLoaders = {};
