import type { ModuleLoaders } from '@saltern/engine';

/** Accounts, and the system files that are edited line by line. */
export const accountModules: ModuleLoaders = {
  alias: () => import('../alias/states.ts'),
  aliases: () => import('../alias/functions.ts'),
  cron: () => import('../cron/index.ts'),
  file: () => import('../file/edit/index.ts'),
  git: () => import('../git/index.ts'),
  group: () => import('../group/index.ts'),
  host: () => import('../hosts/states.ts'),
  hosts: () => import('../hosts/functions.ts'),
  ini: () => import('../ini/index.ts'),
  locale: () => import('../locale/index.ts'),
  shadow: () => import('../shadow/index.ts'),
  ssh: () => import('../ssh/functions.ts'),
  ssh_auth: () => import('../ssh/auth-states.ts'),
  ssh_known_hosts: () => import('../ssh/known-hosts-states.ts'),
  timezone: () => import('../timezone/index.ts'),
  user: () => import('../user/index.ts'),
};
