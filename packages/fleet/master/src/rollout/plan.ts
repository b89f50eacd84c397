import { call, fields } from '@saltern/bus';
import type { JobRequest } from '@saltern/client';
import type { MasterSettings } from '@saltern/config';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { telling } from '../jobs/health-verdict.ts';
import { safeguardFields, safeguardsOf } from './safeguards.ts';

/** A job's options as numbers, fixed when it is submitted. It is stored, so fields may only be added, as optional. */
export const planSchema = fields({
  batched: z.boolean(),
  sizes: z.array(z.number()),
  failhard: z.boolean(),
  maxFailures: z.number().optional(),
  perGroup: z.number().optional(),
  restMs: z.number(),
  health: fields({ call, timeoutMs: z.number(), soakMs: z.number() }).optional(),
  timeoutMs: z.number(),
  queueOfflineMs: z.number(),
  ...safeguardFields,
  /** Whose rights judge each drain and restore. */
  grantee: fields({ eauth: z.string().optional(), name: z.string(), groups: z.array(z.string()) }).optional(),
});

export type Plan = z.output<typeof planSchema>;

const DEFAULT_HEALTH_TIMEOUT_SECONDS = 60;
const milliseconds = (seconds = 0): number => Math.round(seconds * 1000);

/** A count, or a percentage of `total` rounded down. */
function amountOf(text: string, total: number): number | undefined {
  const [, count, percent] = /^\s*(?:(\d{1,9})|(\d{1,9}(?:\.\d+)?)\s*%)\s*$/.exec(text) ?? [];
  if (percent !== undefined) return Math.floor((Number(percent) * total) / 100);
  return count === undefined ? undefined : Number(count);
}

export function batchSizes(text: string, total: number): number[] {
  return text.split(',').map((part) => {
    const size = Number.parseFloat(part) > 0 ? amountOf(part, total) : undefined;
    if (size !== undefined) return Math.max(1, size);
    throw new UserError(
      `Invalid batch data sent: ${text}\nIt must be a count or a percentage above 0, or several that grow: 3, 25% or 1,10%,50%`,
    );
  });
}

export function batchPerOf(text: string): { grain: string; most: number } {
  const [, grain, most] = /^(.+)=([1-9]\d{0,8})$/.exec(text) ?? [];
  if (grain === undefined) throw new UserError(`--batch-per takes a grain and a count, as in rack=1, not '${text}'`);
  return { grain, most: Number(most) };
}

function maxFailuresOf(text: string, total: number): number {
  const most = amountOf(text, total);
  if (most === undefined) throw new UserError(`--max-failures takes a count or a percentage, not '${text}'`);
  return most;
}

/** Batch sizes are shares of the minions that can take the job, as in Salt; the failure budget is one of all. */
export function planOf(
  request: JobRequest,
  settings: MasterSettings,
  counts: { all: number; reachable: number; atOnce: number },
): Plan {
  const { batchSafeLimit = settings.batch_safe_limit, batchSafeSize = settings.batch_safe_size, healthCheck } = request;
  const batch = request.batch ?? (batchSafeLimit > 0 && counts.all >= batchSafeLimit ? batchSafeSize : undefined);
  if (!healthCheck && (request.soakSeconds !== undefined || request.healthTimeoutSeconds !== undefined)) {
    throw new UserError('--soak and --health-timeout need a --health-check');
  }
  if (batch === undefined && request.batchPer === undefined && request.maxFailures !== undefined) {
    throw new UserError('--max-failures needs -b or --batch-per: without them, every minion starts at once');
  }
  const check = healthCheck && telling(healthCheck);
  const health = check && {
    call: { ...check, args: [...check.args] },
    timeoutMs: milliseconds(request.healthTimeoutSeconds ?? DEFAULT_HEALTH_TIMEOUT_SECONDS),
    soakMs: milliseconds(request.soakSeconds),
  };
  const batched = batch !== undefined || request.batchPer !== undefined;
  return {
    batched,
    sizes: (batch === undefined ? [counts.all] : batchSizes(batch, counts.reachable)).map((size) =>
      Math.min(size, counts.atOnce),
    ),
    failhard: batched && request.failhard === true,
    maxFailures: request.maxFailures === undefined ? undefined : maxFailuresOf(request.maxFailures, counts.all),
    perGroup: request.batchPer === undefined ? undefined : batchPerOf(request.batchPer).most,
    restMs: milliseconds(request.batchWaitSeconds),
    health,
    timeoutMs: milliseconds(request.timeoutSeconds ?? settings.timeout),
    queueOfflineMs: milliseconds(request.queueOfflineSeconds),
    ...safeguardsOf(request),
  };
}
