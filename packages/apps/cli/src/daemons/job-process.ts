import { loadJobProcess } from '@saltern/minion';

export const run = async (): Promise<number> => (await loadJobProcess()).runJobProcess();
