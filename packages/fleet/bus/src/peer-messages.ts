import * as z from 'zod';
import { bytes, call, fields, jid, mapping, name, nothing, path, returners, value } from './fields.ts';

const LONGEST_PEER_WAIT_SECONDS = 3600;

/** Whole milliseconds, since a float does not cross the wire as a number. */
const timeoutMs = z
  .int()
  .min(0)
  .max(LONGEST_PEER_WAIT_SECONDS * 1000);
/** Why the master ran nothing. */
const refusal = z.string().optional();

/** What a minion may ask beyond its own jobs and trees, for the most part only if the master's config lets it. */
export const PEER_REQUESTS = {
  /** Answered when every minion has returned, or the time is up. */
  publish: [
    fields({
      target: z.union([z.string().max(65_536), z.array(name).max(10_000)]),
      targetType: name,
      call,
      returners,
      timeoutMs,
    }),
    fields({
      refusal,
      jid: jid.optional(),
      returns: z.array(fields({ minion: z.string(), value, retcode: z.int(), outputter: name.optional() })),
    }),
  ],
  runner: [fields({ call, timeoutMs }), fields({ refusal, value, success: z.boolean() })],
  /** If the key is deleted, the session's end is the answer. */
  revokeKey: [nothing, fields({ isRevoked: z.boolean() })],
  runnerDocs: [nothing, fields({ docs: mapping })],
  /** One piece of a file. `transfer` is the same for all of them, and the file appears with the last. */
  push: [
    fields({
      path,
      transfer: z.string().regex(/^[0-9a-f]{32}$/),
      offset: z.int().min(0),
      chunk: bytes,
      isLast: z.boolean(),
    }),
    nothing,
  ],
} as const;
