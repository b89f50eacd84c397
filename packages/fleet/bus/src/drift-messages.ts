import * as z from 'zod';
import { fields, name, nothing, path, value } from './fields.ts';

export const MOST_DRIFTED_STATES = 1000;
/** Of a whole report, packed. */
export const MOST_DRIFT_BYTES = 2 ** 20;

const driftedState = fields({
  /** Tells it from the minion's other states. */
  key: name,
  id: path,
  sls: path.nullable(),
  function: name,
  name: path,
  changes: value,
  contested: z.boolean().optional(),
  /** For how long the minion has known of it. */
  ageMs: z.int().min(0),
});

export type DriftedState = z.output<typeof driftedState>;

/** Sent only to a master whose answer to `ready` has `hasDrift`, since an older one would end the session. */
export const DRIFT_REQUESTS = {
  /** All the minion's drift, in place of what the master has. Answered once that is in the store. */
  drift: [fields({ states: z.array(driftedState).max(MOST_DRIFTED_STATES) }), nothing],
} as const;
