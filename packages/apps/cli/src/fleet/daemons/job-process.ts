import { loadJobProcess } from '@saltern/minion';

export async function run(): Promise<number> {
  await (await loadJobProcess()).runJobProcess();
  // The daemon reads the outbox when this process ends, so nothing that a module left running may hold it up.
  process.exit(0);
}
