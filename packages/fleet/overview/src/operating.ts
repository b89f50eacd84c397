// What the runners answer that help a login to act: on jobs, plans and runs.

/** The runners and wheel functions that a login may call, and whether it may send minions any job, or any plan's. */
export type RightsAnswer = {
  readonly runner: readonly string[];
  readonly wheel: readonly string[];
  readonly jobs: boolean;
  readonly plans: boolean;
};

export type JobAction = 'pause' | 'resume' | 'stop' | 'release' | 'retry' | 'again' | 'undo';

/** What a login may do to a job, wherever that stands, and the plan or orchestration that it belongs to. */
export type JobActionsAnswer = {
  readonly allowed: readonly JobAction[];
  readonly plan?: string;
  readonly orchestration?: string;
};

/** A job as `salt` takes it: each argument as one word, and the rollout's options under the API's names. */
export type JobWords = {
  readonly tgt: string;
  readonly tgt_type: string;
  readonly fun: string;
  readonly words: readonly string[];
  readonly options: Readonly<Record<string, string>>;
};
