import { call, fields, jid, mapping } from '@saltern/bus';
import * as z from 'zod';

// After the host's marked line, each side sends frames. The caller's first is the order, and its others are
// `reply` or `fault` with a request's number. The host sends `request`, `key`, `log`, and at last `return`.

/** The one job that a host's process runs. */
export const order = fields({
  id: z.string(),
  jid,
  call,
  user: z.string(),
  mustBeUndoable: z.boolean().optional(),
  /** Minion settings. */
  settings: mapping,
  /** The trees may have `_modules/` or the like, which a job has without being told to sync. */
  mayHaveCode: z.boolean(),
  /** It passes on all of its log, and not only the warnings. */
  isVerbose: z.boolean(),
});

export type Order = z.output<typeof order>;
