import { loadGrainsProcess } from '@saltern/minion';

export async function run(): Promise<number> {
  process.title = 'salt-helper';
  return (await loadGrainsProcess()).runGrainsProcess();
}
