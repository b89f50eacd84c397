import { AccessError, type RunKind } from '@saltern/client';
import type { RightsAnswer } from '@saltern/overview';
import { blacklistOf } from '../access/principal.ts';
import type { Requester } from '../access/requester.ts';
import type { Parts } from '../parts.ts';
import { WHEEL } from '../wheel/index.ts';

export type Asker = Parts<'matcher' | 'settings'> & { readonly requester: Requester };

/** Whether one of a requester's own checks lets something through. */
export async function passes(check: () => void | Promise<void>): Promise<boolean> {
  try {
    await check();
    return true;
  } catch (error) {
    if (error instanceof AccessError) return false;
    throw error;
  }
}

/** Whether a function may be run on some minion, with some arguments. */
export function functionTest(asker: Asker): (fun: string) => boolean {
  const [rights, isBarred] = [asker.requester.rights, blacklistOf(asker.settings)];
  return (fun) => !isBarred(asker.requester.user, fun) && (rights?.mayName(fun, []) ?? true);
}

export async function rightsAnswerOf(runners: Iterable<string>, asker: Asker): Promise<RightsAnswer> {
  const { rights } = asker.requester;
  const allowed = (kind: RunKind, names: Iterable<string>): string[] =>
    [...names].filter((fun) => rights?.mayCallNamed(kind, fun, { freely: false }) ?? true);
  const hasRule =
    !rights || rights.reachable((await asker.matcher.search({ target: '*', targetType: 'glob' })).minions).length > 0;
  return {
    runner: allowed('runner', runners),
    wheel: allowed('wheel', WHEEL.keys()),
    jobs: hasRule && !blacklistOf(asker.settings)(asker.requester.user, ''),
    plans: hasRule && functionTest(asker)('state.apply'),
  };
}
