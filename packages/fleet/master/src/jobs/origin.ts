import type { Pin } from '../trees/job-pins.ts';

/** What only the master itself can say of a new job. */
export interface JobOrigin {
  readonly parent?: string;
  readonly retryOf?: string;
  readonly errandOf?: string;
  /** That of the job which this one goes on from. */
  readonly pin?: Pin;
  /** The last word, once nothing else refuses the job. */
  beforeStoring?(): Promise<void>;
  /** Hears each id that the job is about to be stored under. */
  onId?(jid: string): Promise<void>;
}
