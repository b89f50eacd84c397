import type { ModuleLoaders } from '@saltern/engine';

/** Accounts, and the system files that are edited line by line. */
export const accountModules: ModuleLoaders = {};
