import { warnOfBackends } from '@saltern/tree';
import type { Service } from '../services.ts';

export const startGitUpdates: Service = async ({ settings, log, trees }) => {
  warnOfBackends(settings, log);
  const git = await trees.git();
  await git?.start();
  return git && (() => git.stop());
};
