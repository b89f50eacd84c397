export type KeyStatus = 'accepted' | 'pending' | 'rejected' | 'denied';

export interface KeyRow {
  minion: string;
  status: KeyStatus;
  public_key: string;
}

/** Columns of bytes hold msgpack. */
export interface MinionDataRow {
  minion: string;
  grains: Uint8Array;
  pillar: Uint8Array;
  saltenv: string | null;
  pillarenv: string | null;
}

export interface MineRow {
  minion: string;
  name: string;
  value: Uint8Array;
  /** The target and its type, of the minions that may read it. */
  allow: Uint8Array | null;
}

export interface JobRow {
  jid: string;
  /** The rollout whose health check this is. */
  parent: string | null;
  request: Uint8Array;
  plan: Uint8Array;
  status: string;
  reason: string | null;
  created_ms: number;
  finished_ms: number | null;
}

export interface TargetRow {
  jid: string;
  minion: string;
  position: number;
  /** The minion's value of the grain that `--batch-per` names. */
  batch_group: string;
  condition: string;
  hold: string | null;
  failed: number;
  /** 1 for the return of a state run that only previewed. */
  previewed?: number | null;
  /** JSON: how far a rollout has drained or undone it. It holds no words of a minion's or a user's. */
  course?: string | null;
  result: Uint8Array | null;
}

/** A minion's last highstate, where that failed and its job has expired. */
export type FailedHighstateRow = Pick<TargetRow, 'minion' | 'jid' | 'condition' | 'hold'>;

export interface DriftRow {
  minion: string;
  /** msgpack. Null for a minion that cannot report drift. */
  states: Uint8Array | null;
}

/** A minion's state runs on one day in UTC, such as `20260307`. */
export interface RunCountRow {
  day: string;
  minion: string;
  runs: number;
  changed: number;
  failed: number;
}

export interface PackageReportRow {
  minion: string;
  /** The minion's own word for the state of its package database. */
  stamp: string;
  /** `dpkg` or `rpm`. */
  manager: string;
  /** Of its list in `package_lists`. */
  digest: string;
  reported_ms: number;
}

export interface MasterRow {
  /** New each time that a master joins. The lease stands for as long as its row does. */
  lease: string;
  name: string;
  /** By the database's clock. From then on, another master may delete the row. */
  expires_ms: number;
}

/** What one master had to say to another in one transaction. */
export interface MailRow {
  recipient: string;
  sender: string;
  /** It rises with each row of a sender. */
  number: number;
  body: Uint8Array;
}

/** A call of a runner or a wheel function. Columns of bytes hold msgpack. */
export interface RunRow {
  jid: string;
  /** The master process that it runs in. */
  master: string;
  request: Uint8Array;
  /** Null while it runs, and for ever if it was interrupted. */
  result: Uint8Array | null;
  finished_ms: number | null;
}

/** A stored plan, under the id of the job that previewed it. Columns of bytes hold msgpack. */
export interface PlanRow {
  id: string;
  request: Uint8Array;
  outcome: Uint8Array;
  applied_by: string | null;
  /** The job that applied it. */
  jid: string | null;
}

export interface TokenRow {
  /** The token's SHA-256, in hexadecimal. The token itself is nowhere. */
  hash: string;
  eauth: string;
  username: string;
  /** The user's groups when they logged in, one a line. */
  user_groups: string;
  /** Changes with the password that the user logged in with. */
  credential_digest?: string | null;
  /** Only an API token has one, and a time of its last use. */
  name?: string | null;
  used_ms?: number | null;
  start_ms: number;
  expire_ms: number;
}

/** An id begins with the time of its row. */
export interface AuditRow {
  id: string;
  body: Uint8Array;
}

export interface Tables {
  /** Records, as JSON. */
  audit: AuditRow;
  /** Lists of minions, as deflated JSON. */
  audit_minions: AuditRow;
  keys: KeyRow;
  minion_data: MinionDataRow;
  mine: MineRow;
  /** In a cluster, `owner` is the lease of the master that drives the job. */
  jobs: JobRow & { owner: string | null };
  targets: TargetRow;
  failed_highstates: FailedHighstateRow;
  /** The last highstate that each minion returned from, of those whose jobs have expired. */
  last_highstates: { minion: string; jid: string };
  drift: DriftRow;
  last_seen: { minion: string; seen_ms: number };
  run_counts: RunCountRow;
  package_reports: PackageReportRow;
  package_lists: { digest: string; part: number; packages: Uint8Array };
  /** Empty until the first rotation. `secret` is null for a key that is retired. */
  master_keys: { public_key: string; first_key: string; number: number; secret: Uint8Array | null };
  /** Which of them a minion, with which key of its own, was last heard to trust. */
  master_key_trust: { minion: string; public_key: string; master_key: string };
  runs: RunRow;
  plans: PlanRow;
  tokens: TokenRow;
  masters: MasterRow;
  mail: MailRow;
  cluster_counters: { name: string; value: number };
}
