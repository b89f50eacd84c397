import type { ModuleLoaders } from '@saltern/engine';

export const scheduleModules: ModuleLoaders = {};
