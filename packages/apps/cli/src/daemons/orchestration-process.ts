import { loadOrchestration } from '@saltern/master';

export const run = async ([role]: string[]): Promise<number> =>
  (await loadOrchestration()).runOrchestrationProcess(role);
