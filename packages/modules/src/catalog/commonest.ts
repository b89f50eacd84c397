import type { ModuleLoaders } from '@saltern/engine';

/** What nearly every state run or ping needs, apart from the rest of its module, whose schemas take milliseconds to build. */
export const commonestModules: ModuleLoaders = {
  file: () => import('../file/common-states.ts'),
  state: () => import('../state/apply.ts'),
  test: () => import('../test/constants.ts'),
};
