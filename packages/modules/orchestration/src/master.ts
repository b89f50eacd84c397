import type { Call, RolloutOptions, Targeting } from '@saltern/jobs';
import type { Context, MasterServices } from '@saltern/kit';
import { type Mapping, UserError, type Value } from '@saltern/values';

/** A job for minions, as the master takes it. */
export type FleetJob = Targeting &
  RolloutOptions & {
    readonly calls: readonly Call[];
    /** The ID of the state that sends it. */
    readonly step?: string;
    readonly timeoutSeconds?: number;
    readonly returners?: readonly string[];
    readonly returnerOptions?: Mapping;
  };

/** How a job ended for one minion. */
export interface MinionOutcome {
  readonly minion: string;
  /** `returned`, or why it did not: `not_connected`, `silent`, `interrupted`, `skipped`, `not_drained`. */
  readonly condition: string;
  /** By its exit status, or its health check; or its run was to be undone. */
  readonly failed: boolean;
  readonly value?: Value;
}

export interface JobOutcome {
  /** Absent when no minion matched. */
  readonly jid?: string;
  /** Sorted by id. */
  readonly minions: readonly MinionOutcome[];
  /** Why the rollout did not reach its end. */
  readonly halted?: string;
  /** Sentences that name the minions which were undone, were not, or are still drained. */
  readonly aftermath?: readonly string[];
  /** It was to be undone on failure, and failed. */
  readonly isUndone?: boolean;
}

export interface CallOutcome {
  readonly jid?: string;
  readonly value: Value;
  readonly success: boolean;
}

/** What a master does for an orchestration, beyond what it does for a minion. */
export interface OrchestrationMaster extends MasterServices {
  runJob(job: FleetJob): Promise<JobOutcome>;
  /** Throws a `UserError` when the function is unknown, or the arguments do not fit it. */
  call(kind: 'runner' | 'wheel', call: Call, options?: { readonly isAsync?: boolean }): Promise<CallOutcome>;
  /** From now on, the master's events whose tags fit a glob. */
  events(tag: string): AsyncIterable<{ readonly tag: string; readonly data: Value }>;
}

const orchestrates = (master: MasterServices): master is OrchestrationMaster => 'runJob' in master;

export function masterOf({ master }: Context): OrchestrationMaster {
  if (master && orchestrates(master)) return master;
  throw new UserError('This works only in an orchestration', { hint: 'Run it with salt-run state.orchestrate.' });
}
