import { loadRenderWorker } from '@saltern/master';

export const run = async (): Promise<number> => (await loadRenderWorker()).runRenderWorker();
