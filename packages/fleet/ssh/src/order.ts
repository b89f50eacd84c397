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
  /** It passes on the lines of its log below warnings too. */
  isVerbose: z.boolean(),
});

export type Order = z.output<typeof order>;
