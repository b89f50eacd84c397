import { AccessError, type Login } from '@saltern/client';
import type { MasterSettings } from '@saltern/config';
import { repr } from '@saltern/values';
import type { AccountState } from './account-state.ts';
import { type Requester, trusted } from './requester.ts';
import type { Rights } from './rights.ts';
import { anyCaseTest, wholeTest } from './rules.ts';
import type { ValidToken } from './tokens.ts';

/** Somebody who has shown good credentials. */
export interface User {
  readonly kind: 'user';
  readonly login: Login;
  readonly accountState: AccountState;
  readonly rights: Rights;
  readonly proof: 'password' | 'signOn' | 'token' | 'local';
  /** Of a caller of the API. */
  readonly address?: string;
  readonly token?: ValidToken;
}

/** Whose a request on a local socket is. */
export type Principal = User | { readonly kind: 'owner' } | { readonly kind: 'nobody'; readonly address?: string };

// Scripts match the first sentence of each, which is Salt's.

export const unknownCaller = (): AccessError => new AccessError('authentication', 'Authentication error occurred.');

export const notAllowed = (user: string, what: string): AccessError =>
  new AccessError('authorization', `Authorization error occurred. ${repr(user)} may not ${what}.`);

/** `publisher_acl_blacklist`, which binds everybody, the master's own user too. */
export function blacklistOf({
  publisher_acl_blacklist: lists,
}: MasterSettings): (user: string, fun: string) => boolean {
  const [users, functions] = [(lists.get('users') ?? []).map(anyCaseTest), (lists.get('modules') ?? []).map(wholeTest)];
  return (user, fun) => users.some((fits) => fits(user)) || functions.some((fits) => fits(fun));
}

/** Without `rights`, only the blacklist binds. */
export function requesterOf(
  user: string,
  isBarred: (user: string, fun: string) => boolean,
  rights?: Rights,
): Requester {
  return {
    ...trusted(user),
    rights,
    assertMayRun(calls, minions) {
      for (const call of calls) {
        if (isBarred(user, call.fun)) throw notAllowed(user, `run ${call.fun}, by publisher_acl_blacklist`);
        // The message names no minion, since the user may have no right to know of it.
        if (rights && !rights.mayRun(call, minions))
          throw notAllowed(user, `run ${call.fun} like this on these minions`);
      }
    },
    reachable: (minions) => rights?.reachable(minions) ?? minions,
    assertMayCall(kind, call) {
      if (rights && !rights.mayCall(kind, call))
        throw notAllowed(user, `call the ${kind} function ${call.fun} like this`);
    },
  };
}
