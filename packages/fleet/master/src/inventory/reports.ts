import type { RequestOf, Session } from '@saltern/bus';
import type { Parts } from '../parts.ts';
import { digestOf, PARTS, partsOf } from './lists.ts';

/** The stamp of the minion's stored report, or an empty one. That of a minion which no longer reports is removed. */
export async function greetPackages(
  { store, log }: Parts<'log' | 'store'>,
  minion: string,
  isAble: boolean,
): Promise<string> {
  try {
    const stamp = await store.packages.stampOf(minion, PARTS);
    if (isAble) return stamp ?? '';
    if (stamp !== undefined) await store.packages.forget(minion);
  } catch (error) {
    log.debug(`The store's packages of ${minion} are out of reach: ${error}`);
  }
  return '';
}

export async function takePackages(
  { store }: Parts<'store'>,
  { id: minion, publicKey }: Pick<Session, 'id' | 'publicKey'>,
  { stamp, installed }: RequestOf<'packages'>,
): Promise<void> {
  if (!installed) return store.packages.forget(minion);
  const { manager, list } = installed;
  const report = { minion, stamp, manager, digest: digestOf(list), reported_ms: Date.now() };
  await store.packages.save(report, publicKey, await partsOf(list));
}
