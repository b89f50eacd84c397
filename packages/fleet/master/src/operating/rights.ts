import { AccessError, type RunKind } from '@saltern/client';
import type { RightsAnswer } from '@saltern/overview';
import { AccessList } from '../access/access-list.ts';
import { blacklistOf } from '../access/principal.ts';
import type { Requester } from '../access/requester.ts';
import { Rights } from '../access/rights.ts';
import type { Parts } from '../parts.ts';
import { WHEEL } from '../wheel/index.ts';

export type Asker = Parts<'matcher' | 'settings'> & { readonly requester: Requester };

/** Whether one of a requester's own checks lets something through. */
export function passes(check: () => void): boolean {
  try {
    check();
    return true;
  } catch (error) {
    if (error instanceof AccessError) return false;
    throw error;
  }
}

/** Nothing for one whom no access list binds. */
export function rightsOf({ requester: { grantee }, settings, matcher }: Asker): Rights | undefined {
  const list = grantee && AccessList.of(settings, grantee.eauth, () => {});
  return grantee && new Rights(list?.grantOf(grantee.name, grantee.groups).rules ?? [], matcher);
}

/** Whether a function may be run on some minion, with some arguments. */
export function functionTest(asker: Asker): (fun: string) => boolean {
  const [rights, isBarred] = [rightsOf(asker), blacklistOf(asker.settings)];
  return (fun) => !isBarred(asker.requester.user, fun) && (rights?.mayName(fun, []) ?? true);
}

export function rightsAnswerOf(runners: Iterable<string>, asker: Asker): RightsAnswer {
  const rights = rightsOf(asker);
  const allowed = (kind: RunKind, names: Iterable<string>): string[] =>
    [...names].filter((fun) => rights?.mayCallNamed(kind, fun, { freely: false }) ?? true);
  const hasRule =
    !rights || rights.reachable(asker.matcher.resolve({ target: '*', targetType: 'glob' }).minions).length > 0;
  return {
    runner: allowed('runner', runners),
    wheel: allowed('wheel', WHEEL.keys()),
    jobs: hasRule && !blacklistOf(asker.settings)(asker.requester.user, ''),
    plans: hasRule && functionTest(asker)('state.apply'),
  };
}
