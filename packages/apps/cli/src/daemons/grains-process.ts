import { loadGrainsProcess } from '@saltern/minion';

export const run = async (): Promise<number> => (await loadGrainsProcess()).runGrainsProcess();
