import { loadOrchestration } from '@saltern/master';

export async function run([role]: string[]): Promise<number> {
  process.title = `salt-${role ?? 'orch'}`;
  return (await loadOrchestration()).runOrchestrationProcess(role);
}
