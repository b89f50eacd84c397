import { loadOrchestration } from '@saltern/master';

export async function run(): Promise<number> {
  await (await loadOrchestration()).runOrchestrationProcess();
  return 0;
}
