import type { Logger } from '@saltern/config';
import type { Store } from '@saltern/store';
import type { Parts } from '../parts.ts';
import type { Cluster } from './cluster.ts';

export interface JoinOptions {
  readonly store: Store;
  readonly log: Logger;
  readonly name: string;
  /** A command that works while its daemon is down takes up no job. It only tells the others what it changes. */
  readonly isDaemon: boolean;
}

export type ClusterParts = Parts<
  'cluster' | 'data' | 'events' | 'gate' | 'jobs' | 'keys' | 'log' | 'mine' | 'presence' | 'records' | 'store'
>;

/** A master's time in its cluster. */
export interface Joined {
  readonly cluster: Cluster;
  /**
   * Takes up the jobs that no master drives. The parts must have been loaded after the join, so that no change falls
   * between the tables and the mail.
   */
  start(parts: ClusterParts): Promise<void>;
  leave(): Promise<void>;
}
