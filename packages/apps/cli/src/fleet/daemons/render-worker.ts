import { loadRenderWorker } from '@saltern/master';

export async function run(): Promise<number> {
  await (await loadRenderWorker()).runRenderWorker();
  return 0;
}
