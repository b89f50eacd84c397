import { setTimeout as sleep } from 'node:timers/promises';
import { arg } from '@saltern/arguments';
import { didYouMean, isMapping, isTruthy, repr, str, timerMs, type Value } from '@saltern/values';
import type { StateResult } from './result.ts';

interface RetryPolicy {
  readonly attempts: number;
  readonly until: boolean;
  /** Seconds between two attempts, to which up to `splay` more are added at random. */
  readonly interval: number;
  readonly splay: number;
  readonly warnings: readonly string[];
}

const DEFAULTS = { attempts: 2, until: true, interval: 30, splay: 0 };

/** As in Salt, a value that makes no sense gives way to the default. */
export function retryPolicyOf(written: Value | undefined): RetryPolicy | undefined {
  if (written === undefined || (!isTruthy(written) && !isMapping(written))) return undefined;
  const policy = { ...DEFAULTS, warnings: [] as string[] };
  if (written === true) return policy;
  for (const part of [written].flat()) {
    if (!isMapping(part)) {
      policy.warnings.push(`retry takes True or a mapping, so ${repr(part)} was ignored.`);
      continue;
    }
    for (const [key, value] of part) {
      const [flag, number] = [arg.flag.safeParse(value).data, arg.number.safeParse(value).data ?? -1];
      if (key === 'until' && flag !== undefined) policy.until = flag;
      else if ((key === 'attempts' || key === 'interval' || key === 'splay') && number >= 0) policy[key] = number;
      else {
        const hint = didYouMean(str(key), Object.keys(DEFAULTS)) ?? '';
        policy.warnings.push(`"${str(key)}: ${str(value)}" in retry was ignored. ${hint}`.trim());
      }
    }
  }
  return policy;
}

const warned = (result: StateResult, { warnings }: RetryPolicy): StateResult => ({
  ...result,
  warnings: [...(result.warnings ?? []), ...warnings],
});

export function previewRetries(first: StateResult, policy: RetryPolicy): StateResult {
  const { interval, splay, attempts, until } = policy;
  const comment =
    `${first.comment}  The state would be retried every ${interval} seconds (with a splay of up to ${splay} seconds) ` +
    `a maximum of ${attempts} times or until a result of ${str(until)} is returned`;
  return warned({ ...first, comment }, policy);
}

/** The last attempt's result, with a line in its comment for each one before it. */
export async function retry(
  first: StateResult,
  policy: RetryPolicy,
  tryAgain: () => Promise<StateResult>,
): Promise<StateResult> {
  const history: string[] = [];
  let last = first;
  while (last.result !== policy.until && history.length + 1 < policy.attempts) {
    history.push(
      `Attempt ${history.length + 1}: Returned a result of "${str(last.result)}", ` +
        `with the following comment: "${last.comment}"`,
    );
    await sleep(timerMs((policy.interval + Math.random() * policy.splay) * 1000));
    last = await tryAgain();
  }
  return warned({ ...last, comment: [...history, last.comment].join('\n') }, policy);
}
