import type { Call } from './call-arguments.ts';
import { jidAt } from './jid.ts';

// A plan's jobs are the ordinary calls of a state run with one more keyword, so whatever restricts such a call or
// follows it, on the master or the minion, does so for a plan too. A plan's id is that of the job that made it.

export const PLAN_KEYWORD = 'stored_plan';
export const NEW_PLAN = 'new';
export const PLAN_LIFETIME_MS = 86_400_000;

export const isPlannable = (fun: string): boolean =>
  /^state\.(apply|highstate|sls|sls_id|single|top|high|template|template_str)$/.test(fun);

export const withPlan = (call: Call, id: string): Call => ({
  ...call,
  kwargs: new Map(call.kwargs).set(PLAN_KEYWORD, id),
});

/** By the time of another job's id, so that only the clock that made both counts. */
export function hasPlanExpired(id: string, nowJid: string): boolean {
  const now = Date.parse(nowJid.replace(/^(\d{4})(..)(..)(..)(..)(..)(...).*/, '$1-$2-$3T$4:$5:$6.$7Z'));
  return Number.isNaN(now) || id < jidAt(now - PLAN_LIFETIME_MS);
}
