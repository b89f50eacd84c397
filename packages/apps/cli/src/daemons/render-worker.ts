import { loadRenderWorker } from '@saltern/master';

export async function run(): Promise<number> {
  process.title = 'salt-render';
  return (await loadRenderWorker()).runRenderWorker();
}
