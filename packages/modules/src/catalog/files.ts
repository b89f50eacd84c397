import type { ModuleLoaders } from '@saltern/engine';

/** Files and what fetches them. */
export const fileModules: ModuleLoaders = {};
