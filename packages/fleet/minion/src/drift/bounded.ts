import { MOST_DRIFT_BYTES, MOST_DRIFTED_STATES } from '@saltern/bus';
import { pack } from '@saltern/codecs';
import { type Mapping, mapping, str } from '@saltern/values';

const LONGEST_TEXT = 200;
const LARGEST_CHANGES_BYTES = 64 * 1024;
/** What a state takes of a report beside its texts and changes. */
const BYTES_A_STATE = 200;
const LEFT_OUT = mapping({ comment: 'Too large for this list. state.drift shows it.' });

/** The first of these states, cut to what a master takes. */
export function bounded(states: readonly Mapping[]): Mapping[] {
  const kept: Mapping[] = [];
  let room = MOST_DRIFT_BYTES;
  for (const state of states.slice(0, MOST_DRIFTED_STATES)) {
    const cut = new Map(state);
    for (const field of ['id', 'sls', 'function', 'name']) {
      const text = cut.get(field) ?? null;
      if (text !== null) cut.set(field, str(text).slice(0, LONGEST_TEXT).toWellFormed());
    }
    // Half of the room is for naming the later ones.
    if (pack(cut).length > Math.min(LARGEST_CHANGES_BYTES, room - MOST_DRIFT_BYTES / 2)) cut.set('changes', LEFT_OUT);
    room -= pack(cut).length + BYTES_A_STATE;
    if (room < 0) break;
    kept.push(cut);
  }
  return kept;
}
