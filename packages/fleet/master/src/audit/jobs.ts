import type { JobRequest } from '@saltern/client';
import type { AuditValue } from '@saltern/overview';
import { isMapping } from '@saltern/values';
import { ORCHESTRATION_ENTRY } from '../runs/causes.ts';
import { shownCalls, shownText } from './arguments.ts';
import type { Actor, Attempt } from './deed.ts';

/** In characters. What is refused costs its caller nothing, and so gets less. */
export const ROOM = { started: 32_768, refused: 1024 };
const MOST_REFUSED_CALLS = 5;

function detailsOf(job: JobRequest, room: number): Attempt['details'] {
  const orchestration = isMapping(job.metadata) ? job.metadata.get(ORCHESTRATION_ENTRY) : undefined;
  const texts = {
    batch: job.batch,
    drain: job.drain,
    restore: job.restore,
    returners: job.returners?.join(),
    retry_of: job.retryOf,
    rollout: job.errandOf?.split(' ', 1)[0],
    orchestration,
  };
  const given = Object.entries(texts).flatMap(([name, text]): [string, AuditValue][] =>
    typeof text === 'string' ? [[name, shownText(text, room / 8)]] : [],
  );
  if (job.healthCheck) given.push(['health_check', shownCalls([job.healthCheck], room)]);
  if (job.undoOnFailure) given.push(['undo_on_failure', true]);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

export function jobAttempt(
  actor: Actor,
  job: JobRequest,
  outcome: keyof typeof ROOM,
  minions?: readonly string[],
): Attempt {
  const calls = shownCalls(outcome === 'refused' ? job.calls.slice(0, MOST_REFUSED_CALLS) : job.calls, ROOM[outcome]);
  return {
    ...actor,
    kind: 'job',
    function: job.calls.map(({ fun }) => fun).join(),
    calls,
    target: shownText(typeof job.target === 'string' ? job.target : job.target.slice(0, 256).join(), 500),
    target_type: job.targetType,
    minions,
    details: detailsOf(job, ROOM[outcome]),
  };
}
