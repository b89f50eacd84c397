import { call, fields, jid, returnerOptions, returners, target, value } from '@saltern/bus';
import type { JobRequest } from '@saltern/client';
import { isNumeric, toNumber } from '@saltern/values';
import * as z from 'zod';

/** Node's timers take no more than 24 days. */
const LONGEST_SECONDS = 14 * 86_400;
const LONGEST_ERRAND = 8192;

const seconds = z
  .preprocess(
    (input) => (isNumeric(input) ? toNumber(input) : input),
    z.number().min(0).max(LONGEST_SECONDS, 'must be at most 14 days'),
  )
  .optional();

export const targetingFields = { target, targetType: z.string(), delimiter: z.string().min(1).optional() };

/** A job as it is asked for, and stored: fields may only be added, as optional. */
export const jobRequestSchema: z.ZodType<JobRequest> = fields({
  ...targetingFields,
  calls: z.array(call).min(1),
  compound: z.boolean(),
  user: z.string(),
  peer: z.string().optional(),
  revision: value.optional(),
  snapshot: fields({ id: z.string(), takenMs: z.number() }).optional(),
  sameFilesAs: jid.optional(),
  retryOf: jid.optional(),
  errandOf: z.string().optional(),
  step: z.string().optional(),
  metadata: value.optional(),
  returners,
  returnerOptions,
  timeoutSeconds: seconds,
  batch: z.string().optional(),
  batchWaitSeconds: seconds,
  batchSafeLimit: z.int().min(0).optional(),
  batchSafeSize: z.string().optional(),
  batchPer: z.string().optional(),
  failhard: z.boolean().optional(),
  maxFailures: z.string().optional(),
  healthCheck: call.optional(),
  healthTimeoutSeconds: seconds,
  soakSeconds: seconds,
  queueOfflineSeconds: seconds,
  subset: z.int().min(1).optional(),
  undoOnFailure: z.boolean().optional(),
  undoIfCutOffSeconds: seconds,
  drain: z.string().max(LONGEST_ERRAND).optional(),
  restore: z.string().max(LONGEST_ERRAND).optional(),
});
