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
  /** How many minions `batch.retry` would run it on. */
  readonly to_retry: number;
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

/** Some of many minions. */
export type Names = { readonly count: number; readonly first: readonly string[] };

/** Whom a job would go to, and why the master would not take it. */
export type TrialAnswer = {
  readonly matched: Names;
  /** It is another as soon as the minions are. */
  readonly digest: string;
  readonly down: number;
  /** Names in a list that no minion has, and minions of which the master cannot tell whether they match. */
  readonly unknown: Names;
  readonly left_out: number;
  readonly subset?: number;
  readonly refusal?: string;
};

export type Parameter = {
  readonly name: string;
  readonly type: string;
  readonly required: boolean;
  readonly default?: string;
  readonly description: string;
  /** It collects further positional arguments (`*`) or unknown keywords (`**`). */
  readonly collects?: '*' | '**';
};

export type FunctionAnswer = {
  readonly doc: string;
  readonly examples: readonly string[];
  /** As many of the first as this can be given by position. */
  readonly positions: number;
  readonly parameters: readonly Parameter[];
};

export type FunctionsAnswer = {
  readonly functions: readonly (readonly [name: string, summary: string])[];
};

export type UndoStage =
  | 'due'
  | 'under_way'
  | 'undone'
  | 'needless'
  | 'refused'
  | 'failed'
  | 'away'
  | 'silent'
  | 'unheard'
  | 'not_drained'
  | 'withheld';

export type PlanRow = {
  readonly id: string;
  readonly user: string;
  readonly function: string;
  readonly sls: string;
  readonly minions: number;
  readonly changing: number;
  readonly applied_by?: string;
  readonly jid?: string;
};

export type PlanAnswer = PlanRow & {
  readonly expires_ms: number;
  readonly needs_second_person: boolean;
  /** Why the caller cannot apply it. */
  readonly refusal?: string;
};

export type PlannedState = {
  readonly id: string;
  readonly fun: string;
  readonly name: string;
  readonly comment: string;
  readonly changes: readonly (readonly [path: string, text: string])[];
  /** Why it cannot be undone. */
  readonly obstacle?: string;
  readonly opaque: boolean;
};

export type PlanGroup = {
  readonly minions: Names;
  readonly states: readonly PlannedState[];
  readonly unforeseen: readonly string[];
};

/** `groups` are those of one page. Failures that read alike are one. */
export type PlanChangesAnswer = {
  readonly groups: readonly PlanGroup[];
  readonly group_count: number;
  readonly pages: number;
  readonly unchanged: Names;
  readonly failed_count: number;
  readonly failures: readonly { readonly minions: Names; readonly why: string }[];
};

export type RunStatus = 'running' | 'succeeded' | 'failed' | 'interrupted';

export type RunRow = {
  readonly jid: string;
  readonly fun: string;
  readonly arguments: string;
  readonly user: string;
  readonly finished_ms: number | null;
  readonly status: RunStatus;
};

export type RunsAnswer = { readonly runs: readonly RunRow[]; readonly older?: string };
