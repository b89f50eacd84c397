import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { UserError, type Value } from '@saltern/values';

/**
 * What a request shows the master in order to be let in. A request without any is the master's own user's, and only
 * the private socket takes it. `none` is a caller who has nothing to show.
 */
export type Credentials = (
  | { readonly kind: 'password'; readonly eauth: string; readonly username: string; readonly password: string }
  /** What an identity provider sent back to the browser that holds `secret`. */
  | { readonly kind: 'signOn'; readonly eauth: string; readonly reply: string; readonly secret: string }
  | { readonly kind: 'token'; readonly token: string }
  | { readonly kind: 'local'; readonly username: string; readonly key: string }
  | { readonly kind: 'none' }
) & {
  /** Where the caller of `salt-api` is, for the limit on failed logins. */
  readonly address?: string;
  /** By `api_acl`, whether each name may log in from there. Only the master knows which name a login turns out to have. */
  readonly admitted?: Map<string, boolean>;
};

/** Who the master takes a caller for. Only a token has a start and an end. */
export type Login = {
  readonly user: string;
  readonly eauth: string;
  /** The entries of the config that apply, as they were written. */
  readonly perms: readonly Value[];
  readonly startMs?: number;
  readonly expireMs?: number;
  /** Of an API token. */
  readonly tokenName?: string;
};

export const REFUSALS = ['authentication', 'authorization', 'throttled'] as const;
export type Refusal = (typeof REFUSALS)[number];

/** The master does not know the caller, does not let them do this, or has had too many wrong passwords. */
export class AccessError extends UserError {
  constructor(
    readonly refusal: Refusal,
    message: string,
  ) {
    super(message);
  }
}

/** The file in which the master leaves a local user's key, for that user alone to read. */
export const userKeyPath = (sockDir: string, username: string): string =>
  join(sockDir, 'saltern-users', createHash('sha256').update(username).digest('hex'));

/** Both the master and `salt-api` say this when they start. */
export const AUTO_WARNING =
  "SECURITY WARNING: external_auth has 'auto', which checks NO PASSWORD. Anybody who can reach salt-api, and any user of this machine, can act as its users. Use it only for tests.";
