import { loadJobProcess } from '@saltern/minion';

export async function run(): Promise<number> {
  process.title = 'salt-job';
  return (await loadJobProcess()).runJobProcess();
}
