import type { ModuleLoaders } from '@saltern/engine';

/** The kernel, mounts and the firewall. */
export const kernelModules: ModuleLoaders = {};
