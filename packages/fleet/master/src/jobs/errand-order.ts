import type { Target, TargetEvent } from '../rollout/target.ts';
import type { Job } from './records.ts';

/** A driver's order to drain, undo or restore one minion, as that one's hold says. */
export interface ErrandOrder {
  readonly rollout: Job;
  readonly target: Target;
  readonly stopped: AbortSignal;
  /** Resolves once the rollout's record has this id. */
  note(jid: string): Promise<void>;
}

export interface ErrandEnd {
  readonly event: TargetEvent;
  /** What went wrong. */
  readonly said?: string;
}
