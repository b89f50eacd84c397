import type { ModuleLoaders } from '@saltern/engine';

/** Running states. */
export const runningModules: ModuleLoaders = {};
