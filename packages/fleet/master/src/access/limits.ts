import { AccessError, type JobRequest, type Targeting } from '@saltern/client';
import { parseTarget, TimeLimit } from '@saltern/targeting';
import { repr, UserError } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { notAllowed, type User } from './principal.ts';

// What one user may cost the master, and learn from it, before their rights on each minion are looked at.

/** Half of what the master takes, so that one user cannot keep the others from starting any. */
const MAX_JOBS_A_USER = 5000;
const MAX_CALLS_A_JOB = 100;
const LONGEST_HARMLESS_GLOB = 256;

const isHarmless = ({ target, targetType }: Targeting): boolean =>
  targetType === 'list' || (targetType === 'glob' && target.length <= LONGEST_HARMLESS_GLOB);

export async function assertMayTarget(
  { login, rights }: User,
  targeting: Targeting,
  { settings, matcher }: Parts<'matcher' | 'settings'>,
): Promise<void> {
  if (isHarmless(targeting) || rights.controls()) return;
  const { target, targetType, delimiter } = targeting;
  // Whether a pattern matches shows in the answer, even in a refusal, and so spells out a secret letter by letter.
  const onPillarPattern = (pattern: string): void => {
    if (rights.mayRunFreely('pillar.items')) return;
    throw notAllowed(login.user, `match pillar by the pattern ${repr(pattern)}, only by a whole value`);
  };
  const timeLimit = new TimeLimit();
  parseTarget(target, targetType, { delimiter, nodegroups: settings.nodegroups, onPillarPattern, timeLimit });
  await matcher.search({ ...targeting, timeLimit });
}

export async function assertWithinLimits(
  user: User,
  job: JobRequest,
  parts: Parts<'jobs' | 'matcher' | 'settings'>,
): Promise<void> {
  if (job.calls.length > MAX_CALLS_A_JOB) throw new UserError(`A job can have at most ${MAX_CALLS_A_JOB} functions`);
  const own = parts.jobs.drivers().filter((driver) => driver.job.request.user === user.login.user);
  if (own.length >= MAX_JOBS_A_USER)
    throw new AccessError('throttled', `${repr(user.login.user)} already has ${MAX_JOBS_A_USER} jobs under way.`);
  await assertMayTarget(user, job, parts);
}
