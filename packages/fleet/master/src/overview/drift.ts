import type { DriftAnswer, DriftByMinion, DriftByState, DriftedState, MinionDriftAnswer } from '@saltern/overview';
import { slices } from '@saltern/store';
import { type Mapping, str } from '@saltern/values';
import { statesIn } from '../fleet/drift.ts';
import { passes } from '../operating/rights.ts';
import type { Parts } from '../parts.ts';
import type { RunnerContext } from '../runners/define.ts';
import { giveWay } from '../turns.ts';
import { requireAccepted } from './fleet.ts';
import { clipped, TextBudget } from './leaves.ts';

const LONGEST_TEXT = 200;
const MOST_STATES = 2000;
/** Each may have a megabyte. */
const REPORTS_A_READ = 25;

function stateOf(stored: Mapping): DriftedState & { readonly contested: boolean } {
  const text = (name: string): string => clipped(str(stored.get(name) ?? ''), LONGEST_TEXT);
  const since = Date.parse(text('since'));
  return {
    id: text('id'),
    sls: text('sls'),
    fun: text('function'),
    since_ms: since,
    contested: stored.has('contested'),
  };
}

const keyOf = ({ sls, id, fun }: DriftedState): string => [sls, id, fun].join('|');

/** Without the changes, which hold whatever somebody wrote into a file by hand. */
export async function driftOf(wanted: string | undefined, parts: Parts<'presence' | 'store'>): Promise<DriftAnswer> {
  const known = await parts.store.drift.minions();
  const drifted = known.flatMap(({ minion, isUnable }) => (isUnable ? [] : minion)).sort();
  const [byState, minions] = [new Map<string, DriftByState>(), [] as DriftByMinion[]];
  for (const some of slices(drifted, REPORTS_A_READ)) {
    for (const { minion, states: stored } of await parts.store.drift.of(some)) {
      await giveWay();
      const all = Array.from(statesIn(stored).values(), stateOf);
      // A state with `names` is there once for each.
      for (const [key, { contested: _, ...state }] of new Map(all.map((one) => [keyOf(one), one]))) {
        const { minions: count = 0, since_ms = state.since_ms } = byState.get(key) ?? {};
        byState.set(key, { ...state, key, minions: count + 1, since_ms: Math.min(since_ms, state.since_ms) });
      }
      const shown = wanted === undefined ? all : all.filter((state) => keyOf(state) === wanted);
      if (shown.length === 0) continue;
      minions.push({
        id: minion,
        connected: parts.presence.isConnected(minion),
        states: all.length,
        line: clipped(all.map(({ id }) => id).join(', '), LONGEST_TEXT),
        contested: shown.some(({ contested }) => contested),
        since_ms: Math.min(...shown.map(({ since_ms }) => since_ms)),
      });
    }
  }
  return {
    states: [...byState.values()].sort((a, b) => b.minions - a.minions).slice(0, MOST_STATES),
    all_states: byState.size,
    minions: minions.sort((a, b) => (a.id < b.id ? -1 : 1)),
    all_minions: drifted.length,
    unable: known.length - drifted.length,
  };
}

export async function minionDriftOf(
  minion: string,
  context: RunnerContext<'keys' | 'store'>,
): Promise<MinionDriftAnswer> {
  const { requester, store } = context;
  requireAccepted(minion, context);
  const listing = { fun: 'drift.list', args: [minion], kwargs: new Map() };
  const showsChanges =
    (await passes(() => requester.assertMayCall('runner', listing))) && requester.reachable?.([minion]).length !== 0;
  const [[row], budget] = [await store.drift.of([minion]), new TextBudget()];
  const states = Array.from(statesIn(row?.states).values(), (stored) => ({
    ...stateOf(stored),
    changes: showsChanges ? budget.leaves(stored.get('changes') ?? null) : undefined,
  }));
  return { able: row?.states !== null, states };
}
