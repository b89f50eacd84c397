import type { ClusterTables } from './cluster-records.ts';
import type { RunTables } from './run-records.ts';
import type { TokenTables } from './token-records.ts';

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
  result: Uint8Array | null;
}

/** A minion's last highstate, where that failed and its job has expired. */
export type FailedHighstateRow = Pick<TargetRow, 'minion' | 'jid' | 'condition' | 'hold'>;

export interface Tables extends ClusterTables, RunTables, TokenTables {
  keys: KeyRow;
  minion_data: MinionDataRow;
  mine: MineRow;
  /** In a cluster, `owner` is the lease of the master that drives the job. */
  jobs: JobRow & { owner: string | null };
  targets: TargetRow;
  failed_highstates: FailedHighstateRow;
}
