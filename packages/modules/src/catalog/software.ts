import type { ModuleLoaders } from '@saltern/engine';

/** Commands, packages and services. */
export const softwareModules: ModuleLoaders = {};
