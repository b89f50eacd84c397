import { scratchMinion } from '../support/scratch-minion.ts';

/** A masterless minion that has synced these files of its state tree. */
export async function syncedMinion(tree, settings = {}) {
  const files = Object.fromEntries(Object.entries(tree).map(([path, text]) => [`salt/${path}`, text]));
  const minion = await scratchMinion(files, settings);
  await minion.call('saltutil.sync_all');
  return minion;
}
