import { loadGrainsProcess } from '@saltern/minion';

export async function run(): Promise<number> {
  await (await loadGrainsProcess()).runGrainsProcess();
  process.exit(0);
}
