import { type DriftedState, MOST_DRIFT_BYTES, type Session } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import { type Mapping, mapping, UserError, type Value } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { withoutKeys } from '../private-keys.ts';

const LONGEST_AGE_MS = 10 * 365 * 86_400_000;

/** A minion's drifted states, by their keys and as `drift.list` shows them. */
export const statesIn = (stored: Uint8Array | null | undefined): Map<string, Mapping> =>
  stored ? (unpack(stored) as Map<string, Mapping>) : new Map();

/** Whether the store has a row that the minion's first report must replace. One that makes no reports is noted. */
export async function greetDrift(
  { store, log }: Parts<'log' | 'store'>,
  session: Session,
  isAble: boolean,
): Promise<boolean> {
  try {
    const [row] = await store.drift.minions(session.id);
    if (!isAble && !row?.isUnable) await store.drift.change(session.id, session.publicKey, () => null);
    return row !== undefined;
  } catch (error) {
    log.debug(`The store's drift of ${session.id} is out of reach: ${error}`);
    return true;
  }
}

/** Stores a report, and announces what has come and gone since the one before. */
export async function takeDrift(
  { store, events }: Parts<'events' | 'store'>,
  { id, publicKey }: Session,
  reported: readonly DriftedState[],
): Promise<void> {
  if (pack([...reported]).length > MOST_DRIFT_BYTES) throw new UserError('The report of drift is too large');
  let [found, cleared]: [Mapping[], Mapping[]] = [[], []];
  await store.drift.change(id, publicKey, (stored) => {
    const before = statesIn(stored);
    const now = new Map(
      reported.map(({ key, ageMs, changes, contested, ...state }) => {
        const since =
          before.get(key)?.get('since') ?? new Date(Date.now() - Math.min(ageMs, LONGEST_AGE_MS)).toISOString();
        return [key, mapping({ ...state, changes: withoutKeys(changes as Value), contested, since })];
      }),
    );
    const isNews = (key: string, state: Mapping): boolean =>
      !before.has(key) || (state.has('contested') && !before.get(key)?.has('contested'));
    found = [...now].flatMap(([key, state]) => (isNews(key, state) ? state : []));
    cleared = [...before].flatMap(([key, state]) => (now.has(key) ? [] : state));
    return now.size > 0 ? pack(now) : undefined;
  });
  for (const [stage, states] of Object.entries({ cleared, found }))
    if (states.length > 0) events.emit(`salt/drift/${id}/${stage}`, () => ({ id, states, drifted: reported.length }));
}
