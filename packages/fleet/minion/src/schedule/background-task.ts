import type { AssembledMinion } from '../assemble.ts';
import type { JobQueue } from '../jobs/queue.ts';
import type { DaemonLink } from '../remote/daemon-link.ts';

export interface TaskParts {
  readonly minion: AssembledMinion;
  readonly link: Pick<DaemonLink, 'request' | 'insist'>;
  readonly queue: JobQueue;
  /** Starts a process for the tree's grains, beacons or engines. */
  readonly grainsCommand: readonly string[];
}

/** The schedule or the beacons, at work. */
export interface BackgroundTask {
  /** Reads what it is to do again. */
  refresh(): Promise<void> | void;
  stop(): void;
}
