import type { ModuleLoaders } from '@saltern/engine';

export const orchestrationModules: ModuleLoaders = {};
