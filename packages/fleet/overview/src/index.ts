// What the `overview.*` runners answer. Whatever a minion wrote comes as text of a bounded length, since JSON would
// round its integers and reorder its keys.

import type { RunRow, UndoStage } from './operating.ts';

export type * from './audit.ts';
export type * from './fleet-views.ts';
export type * from './operating.ts';

/** Where a job stands with one minion, under the names of `batch.status`. */
export type TargetStatus =
  | 'failed'
  | 'unhealthy'
  | 'interrupted'
  | 'silent'
  | 'not_connected'
  | 'running'
  | 'checking'
  | 'succeeded'
  | 'waiting'
  | 'skipped';

export type JobStatus = 'running' | 'paused' | 'stopping' | 'complete' | 'halted';
export type KeyStatus = 'pending' | 'denied' | 'rejected' | 'accepted';

/** A value by its full path, such as `ip4_interfaces:eth0`. The path of a lone value is empty. */
export type Leaf = readonly [path: string, text: string];

export type Totals = { readonly pending_keys: number; readonly rollouts: number };

/** `failed` is about the last state run. The last three are about the state runs of the day that was asked for. */
export type FleetGroup =
  | 'down'
  | 'failed'
  | 'overdue'
  | 'no_highstate'
  | 'drifted'
  | 'drift_unknown'
  | 'day_ran'
  | 'day_changed'
  | 'day_failed';

/** Each group has the places of its members in `minions`. */
export type FleetAnswer = Readonly<Record<FleetGroup, readonly number[]>> & {
  readonly minions: readonly string[];
  /** For each of `down`, when it was last connected, if that is known. */
  readonly seen_ms: readonly (number | null)[];
  /** The age from which a highstate is overdue; 0 if none ever is. */
  readonly overdue_seconds: number;
};

/** A run's states. One that failed may also have `changed` something; nothing has in a preview. */
export type Tally = {
  readonly total: number;
  readonly failed: number;
  readonly changed: number;
  readonly would_change: number;
};

export type LastRun = { readonly jid: string; readonly standing: TargetStatus; readonly tally?: Tally };

export type MinionRow = {
  readonly id: string;
  /** In the order asked for; null for one that it lacks. */
  readonly grains: readonly (string | null)[];
  readonly run?: LastRun;
  readonly highstate?: string;
};

export type MinionAnswer = {
  readonly id: string;
  readonly connected: boolean;
  readonly fingerprint: string;
  readonly grains: readonly Leaf[];
  readonly run?: LastRun;
  /** For one that is not connected. */
  readonly seen_ms?: number;
  /** The job of the last highstate that it returned, which may have expired. */
  readonly highstate?: string;
};

export type KeyRow = { readonly id: string; readonly status: KeyStatus; readonly fingerprint: string };
export type KeysAnswer = { readonly counts: Readonly<Record<KeyStatus, number>>; readonly keys: readonly KeyRow[] };

export type JobHeading = {
  readonly jid: string;
  readonly fun: string;
  readonly arguments: string;
  readonly target: string;
  readonly target_type: string;
  readonly user: string;
  readonly started_ms: number;
  readonly finished_ms: number | null;
  readonly status: JobStatus;
  readonly reason?: string;
  readonly batched: boolean;
  /** Its arguments ask for a preview. */
  readonly test: boolean;
};

export type Counts = Readonly<Partial<Record<TargetStatus, number>>>;
export type JobRow = JobHeading & { readonly counts: Counts };

/** `older` is what to give as `before` for more. */
export type JobsAnswer = { readonly jobs: readonly JobRow[]; readonly older?: string };

export type JobAnswer = JobHeading & {
  /** The rollout's options as flags of `salt`. */
  readonly options: readonly string[];
  /** In the order of `standings`, which never changes. */
  readonly minions?: readonly string[];
  readonly standings: readonly TargetStatus[];
  /** All places in the order in which their minions started or are likely to, where that is another. */
  readonly order?: readonly number[];
  /** The places of the silent and unhealthy minions that still keep a slot. */
  readonly holding: readonly number[];
};

/** A rollout and its retries, oldest first. */
export type AttemptsAnswer = { readonly jids: readonly string[] };

/** `line` is what else failed, or the first failure of a state run, or the start of any other return. */
export type ReturnRow = { readonly id: string; readonly tally?: Tally; readonly line: string };

/** With `is_partial`, there were too many other jobs to look through them all. */
export type FoundJobs<Row = JobRow> = { readonly jobs: readonly Row[]; readonly is_partial: boolean };

/** The rollout's own undo by its stages, each minion with its undo job, and the undo jobs that people have started. */
export type UndoAnswer = FoundJobs & {
  readonly stages: readonly {
    readonly stage: UndoStage;
    readonly count: number;
    readonly first: readonly { readonly minion: string; readonly jid?: string }[];
  }[];
};

/** An orchestration that has ended has `steps`, in the order in which they ran, and any other run `leaves`. */
export type RunAnswer = RunRow &
  FoundJobs<JobRow & { readonly step?: string }> & {
    readonly steps?: readonly (StateRow & { readonly jid?: string })[];
    readonly leaves?: readonly Leaf[];
  };
export type HistoryRow = JobHeading &
  Omit<ReturnRow, 'id'> & { readonly standing: TargetStatus; readonly previewed: boolean };

/** One minion's jobs. `older` is what to give as `before` for more. */
export type HistoryAnswer = { readonly jobs: readonly HistoryRow[]; readonly older?: string };

export type StateOutcome = 'failed' | 'would_change' | 'changed' | 'unchanged';

export type StateRow = {
  readonly id: string;
  readonly name: string;
  readonly fun: string;
  readonly sls: string;
  readonly outcome: StateOutcome;
  readonly comment: string;
  /** For a failed state: where it was written, with the commits. One place a line. */
  readonly source?: string;
  readonly changes: readonly Leaf[];
  readonly duration_ms: number;
};

/** A state run has `states`, failures first, any other return `leaves`, and a compound job's may have both. */
export type ReturnAnswer = {
  /** What went wrong before or after the job itself: a drain, a health check or a restore. */
  readonly setback?: string;
  readonly retcode?: number;
  readonly leaves?: readonly Leaf[];
  readonly tally?: Tally;
  readonly states?: readonly StateRow[];
};

export type * from './tokens.ts';
