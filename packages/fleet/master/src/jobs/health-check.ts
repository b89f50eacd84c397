import { setTimeout as sleep } from 'node:timers/promises';
import type { TargetUpdate } from '@saltern/client';
import { str } from '@saltern/values';
import type { Plan } from '../rollout/plan.ts';
import { failureIn } from './health-verdict.ts';

export interface Probed {
  readonly passed: boolean;
  /** The start of what the check returned. */
  readonly said: string;
  /** The check's own job. */
  readonly jid?: string;
  /** The minion has no such function, so waiting will not help. */
  readonly isHopeless?: boolean;
  /** The master could not ask, or could not hear, which says nothing of the minion. */
  readonly isVoid?: boolean;
}

const PAUSE_MS = 1000;
/** The last try before the timeout still gets this long to answer. */
const LEAST_PROBE_MS = 10_000;
const UNAVAILABLE_STATUS = 254;

export function probedOf(fun: string, { failed, value = null, retcode }: TargetUpdate): Probed {
  const failure = failureIn(fun, value);
  const shown = failure === undefined ? value : failure;
  const said = str(shown).trim().split('\n', 1)[0]?.slice(0, 200) || (failed ? `status ${retcode}` : 'it gave nothing');
  return {
    passed: !failed && failure === undefined,
    said,
    isHopeless: retcode === UNAVAILABLE_STATUS && said.includes('is not available'),
  };
}

/**
 * Whether a minion passes the check within the timeout and then keeps passing it for the soak time.
 * `probe` runs the check once, and gives up when its signal says so. `nowMs` leaves out the master's stalls.
 */
export async function becomesHealthy(
  { timeoutMs, soakMs }: NonNullable<Plan['health']>,
  probe: (signal: AbortSignal) => Promise<Probed>,
  stopped: AbortSignal,
  nowMs: () => number,
): Promise<Probed> {
  let giveUpAt = nowMs() + timeoutMs;
  let healthySince: number | undefined;
  while (!stopped.aborted) {
    const askedAt = nowMs();
    const probed = await probe(AbortSignal.timeout(Math.ceil(Math.max(giveUpAt - nowMs(), LEAST_PROBE_MS))));
    if (probed.isVoid) {
      await sleep(PAUSE_MS, undefined, { ref: false });
      // Such time counts neither against the timeout nor towards the soak.
      const lostMs = nowMs() - askedAt;
      giveUpAt += lostMs;
      healthySince &&= healthySince + lostMs;
      continue;
    }
    const now = nowMs();
    healthySince = probed.passed ? (healthySince ?? now) : undefined;
    if (healthySince === undefined ? probed.isHopeless || now >= giveUpAt : now - healthySince >= soakMs) return probed;
    await sleep(PAUSE_MS, undefined, { ref: false });
  }
  return { passed: false, said: 'the job ended' };
}
