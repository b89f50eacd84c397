import type { JobRequest } from '@saltern/client';
import { nextJid } from '@saltern/jobs';
import { unlessUserError } from '@saltern/values';
import { AccessList } from '../access/access-list.ts';
import { blacklistOf, notAllowed, requesterOf } from '../access/principal.ts';
import { LIKE_RET_KWARGS, type Requester } from '../access/requester.ts';
import { Rights } from '../access/rights.ts';
import { callFor, type Errand, undoCall } from '../rollout/safeguards.ts';
import type { Job } from './records.ts';
import type { Selection, SelectionParts } from './selection.ts';

/** Each is judged again when it starts, so a large fleet need not hold the master up now. */
const MOST_ERRANDS_JUDGED = 100;

export const targetingOf = ({ target }: Errand) => ({ target, targetType: 'compound' });

/** Throws unless the requester may start the job, and every job that it may start in its turn. */
export async function assertPermitted(
  requester: Requester,
  { calls, healthCheck, returnerOptions }: JobRequest,
  { plan, matched, minions }: Selection,
  { matcher }: SelectionParts,
): Promise<void> {
  requester.assertMayRun([...calls, ...(healthCheck ? [healthCheck] : [])], matched);
  if (returnerOptions?.has('ret_kwargs')) requester.assertMayRun([LIKE_RET_KWARGS], matched);
  if (plan.undoesOnFailure) requester.assertMayRun([undoCall(nextJid('job'))], matched);
  for (const errand of [plan.drain ?? [], plan.restore ?? []].flat()) {
    if (requester.peer !== undefined) throw notAllowed(requester.user, 'drain or restore minions');
    await requester.assertMayTarget(targetingOf(errand));
    const some = minions.slice(0, MOST_ERRANDS_JUDGED);
    const asked = some.flatMap((minion) => unlessUserError(() => callFor(errand, minion)) ?? []);
    requester.assertMayRun(asked, (await matcher.search(targetingOf(errand))).minions);
  }
}

/** The rights that the config now gives whoever submitted a rollout, on whichever master drives it. */
export function requesterOfRollout(
  { request, plan: { grantee } }: Job,
  { settings, matcher }: SelectionParts,
): Requester {
  const list = grantee && AccessList.of(settings, grantee.eauth, () => {});
  const rights = grantee && new Rights(list?.grantOf(grantee.name, grantee.groups).rules ?? [], matcher);
  return requesterOf(request.user, blacklistOf(settings), rights);
}
