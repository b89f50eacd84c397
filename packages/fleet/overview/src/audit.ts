export type AuditValue = null | boolean | number | string | readonly AuditValue[] | AuditValues;
export type AuditValues = { readonly [name: string]: AuditValue };

/** Who acted. `via` is `master` for what its config or a rollout has it do. */
export type AuditActor = {
  /** Absent for a caller who is not known. */
  readonly user?: string;
  /** The way in which they logged in. */
  readonly eauth?: string;
  /** The name of their API token. */
  readonly token?: string;
  readonly via: 'api' | 'local' | 'minion' | 'master';
  readonly address?: string;
};

export type AuditOutcome = 'started' | 'done' | 'failed' | 'refused';

/** One record of the audit log. It is stored as JSON, so fields may only be added, as optional. */
export type AuditRecord = AuditActor & {
  readonly id: string;
  /** ISO 8601, in UTC. */
  readonly time: string;
  readonly kind: 'job' | 'runner' | 'wheel' | 'key' | 'login' | 'hook' | 'master' | 'request' | 'damaged';
  readonly function?: string;
  /** One entry for each function. */
  readonly calls?: readonly { readonly fun: string; readonly arg: AuditValue[]; readonly kwarg: AuditValues }[];
  readonly target?: string;
  readonly target_type?: string;
  /** An export has them all, and a search the first few. */
  readonly minions?: readonly string[];
  readonly minion_count?: number;
  readonly jid?: string;
  readonly details?: AuditValues;
  readonly outcome: AuditOutcome;
  readonly reason?: string;
  /** For a record that stands for several, of which it has the fields that all shared. */
  readonly count?: number;
};

export type AuditAnswer = {
  /** Newest first. */
  readonly records: readonly AuditRecord[];
  /** As `before`, it goes on where this search stopped. Null when all has been searched. */
  readonly older: string | null;
};
