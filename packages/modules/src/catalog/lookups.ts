import type { ModuleLoaders } from '@saltern/engine';

/** What templates look things up with. */
export const lookupModules: ModuleLoaders = {};
