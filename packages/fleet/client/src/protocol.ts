import type { Call, RolloutOptions, Targeting } from '@saltern/jobs';
import type { Mapping, Value } from '@saltern/values';
import type { Login } from './credentials.ts';

// What commands and a master say to each other over its local socket. The master validates every request.

export type { Call, RolloutOptions, Targeting };

export type SnapshotPin = { readonly id: string; readonly takenMs: number };

export type JobRequest = Targeting &
  RolloutOptions & {
    readonly calls: readonly Call[];
    /** Several functions in one job, whose results come back under their names. */
    readonly compound: boolean;
    readonly user: string;
    /** The minion that asked for it. The master sets it. */
    readonly peer?: string;
    /** The commits that its files and pillar come from. The master sets it. */
    readonly revision?: Value;
    /** The same for the roots and pillar files on disk. */
    readonly snapshot?: SnapshotPin;
    /** The first of the attempts that this job goes on from. The master sets it. */
    readonly retryOf?: string;
    /** `JID MINION` of the rollout that this job drains, undoes or restores for. The master sets it. */
    readonly errandOf?: string;
    /** A job of the same user's, such as a preview, whose files this one is to see. */
    readonly sameFilesAs?: string;
    /** The ID of the orchestration's state that has sent it. */
    readonly step?: string;
    readonly metadata?: Value;
    /** Those that each minion hands its result to. */
    readonly returners?: readonly string[];
    /** From `returnerOptionsOf`. */
    readonly returnerOptions?: Mapping;
    /** How long a minion may take to accept the job. */
    readonly timeoutSeconds?: number;
  };

/**
 * Where a job stands with one minion. `parked` is not connected but still expected; `offered` is sent and not yet
 * taken; `silent` started the job and has not been heard of since; `not_drained` never starts, as its drain failed.
 */
export type Condition =
  | 'waiting'
  | 'parked'
  | 'offered'
  | 'running'
  | 'silent'
  | 'returned'
  | 'interrupted'
  | 'not_connected'
  | 'skipped'
  | 'draining'
  | 'not_drained';

/** Why a minion takes up one of a rollout's slots. `drained` failed, or its restore did, and so is out of service. */
export type Hold =
  | 'job'
  | 'rebooting'
  | 'checking'
  | 'resting'
  | 'silent'
  | 'unhealthy'
  | 'draining'
  | 'undoing'
  | 'restoring'
  | 'drained';

/** Where `--undo-on-failure` stands with one minion. For those after `needless`, see `whyNotUndone`. */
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

export type JobStatus = 'running' | 'paused' | 'stopping' | 'complete' | 'halted';

export type JobAccepted = {
  readonly type: 'accepted';
  /** Absent when no minion matched. */
  readonly jid?: string;
  readonly minions: readonly string[];
  /** Those that got no job because the master lacks the grains or the pillar that the target asks about. */
  readonly leftOut?: readonly string[];
  readonly fun: string;
  readonly batched: boolean;
  /** It is batched only because of `batchSafeLimit`. */
  readonly switched: boolean;
  /** Until its end, any minion's run may be undone. */
  readonly mayUndo?: boolean;
};

export type TargetUpdate = {
  readonly type: 'target';
  readonly minion: string;
  readonly condition: Condition;
  readonly hold?: Hold;
  readonly failed: boolean;
  readonly isDrained?: boolean;
  readonly hasFailedRestore?: boolean;
  readonly undo?: UndoStage;
  readonly undoJid?: string;
  /** With the update that brings the minion's return. */
  readonly value?: Value;
  readonly retcode?: number;
  readonly outputter?: string;
};

export type JobUpdate =
  | JobAccepted
  | TargetUpdate
  | { readonly type: 'wave'; readonly minions: readonly string[] }
  | {
      readonly type: 'progress';
      readonly minion: string;
      readonly state: string;
      readonly done: number;
      readonly total: number;
    }
  /** A minion's drain, undo or restore went wrong. */
  | { readonly type: 'setback'; readonly minion: string; readonly said: string }
  | { readonly type: 'unhealthy'; readonly minion: string; readonly said: string }
  | { readonly type: 'status'; readonly status: JobStatus; readonly reason?: string };

export type KeyStatus = 'accepted' | 'pending' | 'rejected' | 'denied';
export type KeyEntry = { readonly minion: string; readonly status: KeyStatus; readonly publicKey: string };
export type KeyAction = 'accept' | 'reject' | 'delete';

export type BusEvent = { readonly tag: string; readonly data: Value };

export type RunKind = 'runner' | 'wheel';

/** A runner or a wheel function that was started and, unless it was left to itself, how it ended. */
export type RunReport = {
  readonly jid: string;
  readonly tag: string;
  readonly user: string;
  readonly value?: Value;
  readonly success?: boolean;
};

/** One entry of a large mapping, ahead of a run's result, in which the text `insteadOf` stands for the mapping. */
export type ResultPart = { readonly insteadOf: string; readonly entry: [key: string, packed: Buffer] };

/** One sample of one metric. */
export type Figure = {
  readonly name: string;
  readonly help: string;
  readonly type: 'gauge' | 'counter';
  readonly labels: Mapping;
  readonly value: number;
};

type Nothing = Record<string, never>;

/** Each request with the kind of item that answers it. An answer is any number of items, each a flat record. */
export interface LocalRequests {
  submit: [{ readonly job: JobRequest; readonly watch: boolean }, JobUpdate];
  /** What has happened so far, and then what happens, to the job's end. */
  watch: [{ readonly jid: string }, JobUpdate];
  match: [Targeting, Pick<JobAccepted, 'minions' | 'leftOut'>];
  listKeys: [Nothing, KeyEntry];
  /** Changes exactly these keys, and answers with those that were still as given. */
  changeKeys: [{ readonly action: KeyAction; readonly keys: readonly KeyEntry[]; readonly user?: string }, KeyEntry];
  /** Adds keys, or puts each in the place of the one that it `replaces`. Answers with those that were taken. */
  importKeys: [
    { readonly keys: readonly (KeyEntry & { readonly replaces?: string })[]; readonly user?: string },
    KeyEntry,
  ];
  /** What the function throws is the answer's error. */
  runner: [
    Call & { readonly user: string; readonly kind?: RunKind; readonly timeoutSeconds?: number },
    { readonly value: Value; readonly retcode: number; readonly outputter?: string },
  ];
  /** What the function throws is the report's value. */
  run: [
    Call & {
      readonly user: string;
      readonly kind: RunKind;
      readonly isAsync: boolean;
      readonly timeoutSeconds?: number;
    },
    RunReport,
  ];
  /** Fails as the first of these would that is refused, and starts none. */
  permit: [
    {
      readonly jobs: readonly JobRequest[];
      readonly runs: readonly (Call & { readonly kind: RunKind; readonly isAsync: boolean })[];
    },
    Nothing,
  ];
  /** `tags` are globs. With `greet`, an event with an empty tag comes first, and says that no later one is missed. */
  events: [{ readonly tags?: readonly string[]; readonly withoutData?: boolean; readonly greet?: boolean }, BusEvent];
  /** Sends `salt/netapi/hook/PATH`. */
  hook: [{ readonly path: string; readonly data: Mapping }, Nothing];
  /** `filter` has the keywords of `audit.export`. The first item is empty, and says that the caller may. */
  exportAudit: [{ readonly filter: Mapping; readonly user: string }, { readonly lines: string }];
  /** For the audit log: the API has refused so many requests of this caller by itself. */
  reportRefusal: [{ readonly reason: string; readonly count: number }, Nothing];
  figures: [Nothing, Figure];
  ping: [Nothing, Nothing];
  /** Gives a token for a password or a sign-on. */
  login: [{ readonly expireSeconds?: number }, Login & { readonly token: string }];
  /** Gives the identity provider's address for a browser that holds this secret. */
  beginSignOn: [{ readonly eauth: 'oidc'; readonly secret: string }, { readonly address: string }];
  whoami: [Nothing, Login];
  logout: [Nothing, Nothing];
  /** Has the master write this user's key to `userKeyPath`. */
  introduce: [{ readonly username: string }, Nothing];
}

export type LocalRequestName = keyof LocalRequests;

export const isOver = (status: JobStatus): boolean => status === 'complete' || status === 'halted';

/** Something is under way for the minion, and will end by itself. */
export const isAtWork = (hold: Hold | undefined): boolean => hold !== undefined && hold !== 'resting' && !isStuck(hold);

/** It keeps its slot until an operator releases it. */
export const isStuck = (hold: string | null | undefined): boolean =>
  hold === 'silent' || hold === 'unhealthy' || hold === 'drained';
