import { loadOrchestration } from '@saltern/master';

export async function run([role]: string[]): Promise<number> {
  await (await loadOrchestration()).runOrchestrationProcess(role);
  return 0;
}
