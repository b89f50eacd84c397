import { keepSecondsOf } from '@saltern/config';
import { msOfJid } from '@saltern/jobs';
import type { Parts } from '../parts.ts';
import { lastHighstatesIn, lastRunsIn } from './last-runs.ts';
import { FAILED } from './state-runs.ts';

/** How some minions stand with their states, for the metrics. */
export async function conditionOf(
  minions: readonly string[],
  { records, settings, store }: Parts<'records' | 'settings' | 'store'>,
) {
  const runs = await lastRunsIn(records, keepSecondsOf(settings));
  const [highstates, known] = [await lastHighstatesIn(records), new Set(minions)];
  const rows = (await store.drift.minions()).filter(({ minion }) => known.has(minion));
  return {
    drifted: rows.filter(({ isUnable }) => !isUnable).length,
    unable: rows.filter(({ isUnable }) => isUnable).length,
    failed: minions.filter((minion) => FAILED.includes(runs.get(minion)?.standing)).length,
    highstateAges: minions.flatMap((minion) => {
      const jid = highstates.get(minion);
      return jid === undefined ? [] : { minion, seconds: Math.max(0, Date.now() - msOfJid(jid)) / 1000 };
    }),
  };
}
