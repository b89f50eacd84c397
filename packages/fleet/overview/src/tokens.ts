/** A named token as `tokens.list` gives it. Times are ISO 8601, in UTC. */
export type ApiToken = {
  readonly id: string;
  /** Null for a login's token, which only `tokens.revoke` shows. */
  readonly name: string | null;
  /** `WAY/NAME`. */
  readonly owner: string;
  readonly created: string;
  readonly last_used: string | null;
  readonly expires: string;
};

/** The only time that the secret is shown. */
export type NewApiToken = ApiToken & { readonly token: string };
