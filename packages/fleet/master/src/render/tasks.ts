import type { Mapping } from '@saltern/values';

/** The ids of the commits and the snapshot that the minion's job began with. Without them, the newest count. */
export type TreeVersion = {
  readonly revision?: string;
  readonly snapshot?: string;
  /** When the snapshot was taken. */
  readonly takenMs?: number;
};

export type RenderQuery = TreeVersion &
  (
    | { readonly kind: 'pillar'; readonly saltenv?: string; readonly pillarenv?: string; readonly override?: Mapping }
    | {
        readonly kind: 'tops';
        readonly saltenv?: string;
        readonly leaveFile: boolean;
        /** Bytes are the kept pillar, as it is kept: thousands of tasks may wait, and unpacked it takes ten times as much. */
        readonly pillar?: Mapping | Uint8Array;
      }
    | {
        readonly kind: 'explainedPillar';
        readonly saltenv?: string;
        readonly pillarenv?: string;
        readonly isMasked: boolean;
        /** Packed: the pillar to compare it with. */
        readonly kept?: Uint8Array;
      }
    | { readonly kind: 'pillarTop'; readonly saltenv: string }
    | { readonly kind: 'saltclass'; readonly view: 'tree' | 'explain'; readonly key?: string }
  );

export type RenderTask = {
  readonly minion: string;
  /** Packed. */
  readonly grains: Uint8Array;
  /** The key to seal with; absent when the minion has no accepted one. */
  readonly publicKey?: string;
  readonly query: RenderQuery;
};

export interface WorkerCalls<Task, Result> {
  /** With the master's config as it was given. */
  start(given: Mapping): Promise<void> | void;
  render(task: Task): Promise<Result>;
}
