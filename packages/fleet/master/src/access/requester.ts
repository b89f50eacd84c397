import type { Call, Targeting } from '@saltern/client';
import type { TokenHolder, TokenRow } from '@saltern/store';
import type { Actor } from '../audit/deed.ts';
import type { Rights } from './rights.ts';

/** What one caller may do with named tokens. */
export interface TokenActions {
  create(name: string, days?: number, owner?: TokenHolder): Promise<{ token: string; row: TokenRow }>;
  /** Everybody's for an administrator, and otherwise the caller's own. */
  list(): Promise<TokenRow[]>;
  revoke(id: string): Promise<TokenRow[]>;
  /** Their logins too. */
  revokeAllOf(owner: TokenHolder): Promise<TokenRow[]>;
}

/** Who asks for a job or a run. Each method throws unless they may. */
export interface Requester {
  readonly user: string;
  /** When a minion asks, its id, from its session. */
  readonly peer?: string;
  /** Absent for one whom no access list binds. */
  readonly rights?: Rights;
  /** Who and where, for the audit log. Only of whoever asks on one of the master's sockets. */
  readonly actor?: Actor;
  /** Only for whoever asks on one of the master's sockets. */
  apiTokens?(): TokenActions;
  /** For a user whom an access list binds: how to find their entries again. Without `eauth`, in `publisher_acl`. */
  readonly grantee?: { readonly eauth?: string; readonly name: string; readonly groups: string[] };
  assertMayRun(calls: readonly Call[], minions: readonly string[]): void;
  assertMayCall(kind: 'runner' | 'wheel', call: Call): void;
  /** For a runner's target, which tells something of the minions that it matches. */
  assertMayTarget(targeting: Targeting): Promise<void>;
  /** Those of the minions that they may be told of; without this, all. */
  reachable?(minions: readonly string[]): readonly string[];
}

/** The master's own user, and what its config has it do: reactions, schedules and health checks. */
export const trusted = (user: string): Requester => ({
  user,
  assertMayRun() {},
  assertMayCall() {},
  async assertMayTarget() {},
});

/** A job's `ret_kwargs` can have root write to any file or server, and so take the right to a call that does that. */
export const LIKE_RET_KWARGS: Call = { fun: 'cmd.run', args: ['echo ret_kwargs >/any/file'], kwargs: new Map() };
