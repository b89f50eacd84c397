import type { JobReturn, RequestOf } from '@saltern/bus';
import type { JobStatus } from '@saltern/client';
import type { Target } from '../rollout/machine.ts';
import type { Job } from './records.ts';

// What only a job's driver can answer. It may be on another master, so questions are flat records and answers values.

export type Steering =
  | { readonly type: 'paused' | 'resumed' }
  | { readonly type: 'stopped'; readonly reason: string }
  | { readonly type: 'released'; readonly minion: string };

export type Question =
  | Steering
  | { readonly type: 'claimed'; readonly minion: string; readonly canUndo?: boolean }
  | { readonly type: 'rebooting'; readonly minion: string }
  | ({ readonly type: 'returned'; readonly minion: string } & JobReturn)
  | { readonly type: 'view' };

/** What a minion says of a running job, and nobody waits for. */
export type JobNews = { readonly minion: string } & (
  | { readonly type: 'started'; readonly pid: number }
  | ({ readonly type: 'progress' } & Omit<RequestOf<'progress'>, 'jid'>)
);

export interface Feed {
  /** The job has passed to another master, and updates have ceased. */
  readonly lost: Promise<void>;
  stop(): void;
}

export interface JobView {
  readonly job: Job;
  readonly status: JobStatus;
  readonly reason?: string;
  readonly targets: readonly Target[];
  /** The job's process on each minion that has named it. */
  readonly pids: ReadonlyMap<string, number>;
}
