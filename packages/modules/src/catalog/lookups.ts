import type { ModuleLoaders } from '@saltern/engine';

/** What templates look things up with. */
export const lookupModules: ModuleLoaders = {
  config: () => import('../config/index.ts'),
  defaults: () => import('../defaults/index.ts'),
  dig: () => import('../dig/index.ts'),
  dnsutil: () => import('../dnsutil/index.ts'),
  jinja: () => import('../jinja/index.ts'),
  log: () => import('../log/index.ts'),
  match: () => import('../match/index.ts'),
  pillar: () => import('../pillar/index.ts'),
  saltclass: () => import('../saltclass/index.ts'),
  slsutil: () => import('../slsutil/index.ts'),
};
