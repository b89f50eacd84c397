import { randomInt } from 'node:crypto';
import { MAX_MESSAGE_BYTES } from '@saltern/bus';
import type { JobRequest } from '@saltern/client';
import { pack } from '@saltern/codecs';
import type { MasterSettings } from '@saltern/config';
import { compareText, repr, UserError } from '@saltern/values';
import type { Matcher } from '../fleet/matching.ts';
import type { MinionData } from '../fleet/minion-data.ts';
import type { Presence } from '../fleet/presence.ts';
import type { Target } from '../rollout/machine.ts';
import { batchPerOf, type Plan, planOf } from '../rollout/plan.ts';

export interface SelectionParts {
  readonly matcher: Matcher;
  readonly data: MinionData;
  readonly presence: Presence;
  readonly settings: MasterSettings;
}

export interface Selection {
  readonly plan: Plan;
  readonly targets: readonly Target[];
  /** All that the target matched, of which `minions` may be a subset. */
  readonly matched: string[];
  readonly minions: string[];
  /** Names in a list that no accepted minion has. They are targets too, so that a typing error cannot pass for success. */
  readonly missing: string[];
  /** Those that may or may not fit. They are no targets, so that a retry cannot reach them either. */
  readonly leftOut: string[];
}

/** Each minion is sent a copy, so a job with large arguments goes to only so many at once. */
const MAX_OFFERED_BYTES = 256 * 2 ** 20;

function randomOf(minions: readonly string[], count: number): string[] {
  const drawn = minions.map((minion) => ({ minion, lot: randomInt(2 ** 47) })).sort((a, b) => a.lot - b.lot);
  return drawn
    .slice(0, count)
    .map(({ minion }) => minion)
    .sort(compareText);
}

/** Who gets a job, and by what plan. */
export async function select(
  request: JobRequest,
  { matcher, data, presence, settings }: SelectionParts,
): Promise<Selection> {
  const bytes = pack([request.calls, request.user, typeof request.target === 'string' && request.target]).length;
  if (bytes > MAX_MESSAGE_BYTES / 2) {
    throw new UserError(`A job's arguments can take at most ${MAX_MESSAGE_BYTES / 2 ** 21} MiB`);
  }
  const matched = await matcher.search(request);
  const { subset, batchPer, queueOfflineSeconds } = request;
  const connected = (): string[] => matched.minions.filter((minion) => presence.isConnected(minion));
  const { minions, missing } = subset === undefined ? matched : { minions: randomOf(connected(), subset), missing: [] };
  const grain = batchPer === undefined ? undefined : batchPerOf(batchPer).grain;

  const groups = grain === undefined ? undefined : await data.grainOfEach(minions, grain);
  const targets = minions.map((minion, at): Target => {
    // Minions that lack the grain are one group, which errs on the side of caution.
    const group = groups ? repr(groups[at] ?? null) : '';
    if (presence.isConnected(minion)) return { minion, group, condition: 'waiting', failed: false };
    const isExpected = Boolean(queueOfflineSeconds) || presence.isExpected(minion);
    return { minion, group, condition: isExpected ? 'parked' : 'not_connected', failed: !isExpected };
  });
  const reachable = targets.filter(({ failed }) => !failed).length;
  for (const minion of missing) targets.push({ minion, group: '', condition: 'not_connected', failed: true });
  return {
    plan: planOf(request, settings, { all: targets.length, reachable, atOnce: Math.floor(MAX_OFFERED_BYTES / bytes) }),
    targets,
    matched: matched.minions,
    minions,
    missing,
    leftOut: matched.leftOut,
  };
}
