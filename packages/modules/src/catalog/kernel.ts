import type { ModuleLoaders } from '@saltern/engine';

/** The kernel's parameters, modules, mounts and firewall. */
export const kernelModules: ModuleLoaders = {
  iptables: () => import('../iptables/index.ts'),
  kmod: () => import('../kmod/index.ts'),
  mount: () => import('../mount/index.ts'),
  sysctl: () => import('../sysctl/index.ts'),
};
