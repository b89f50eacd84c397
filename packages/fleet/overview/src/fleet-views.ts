// What the runners answer that the front page, the page of drift and a minion's page ask.

/** The state runs of one day in UTC, such as `20260307`. A run that failed may have changed something too. */
export type DayRow = { readonly day: string; readonly runs: number; readonly changed: number; readonly failed: number };

/** The last seven days, oldest first. */
export type WeekAnswer = { readonly days: readonly DayRow[] };

export type DriftedState = {
  readonly id: string;
  readonly sls: string;
  readonly fun: string;
  readonly since_ms: number;
};

export type DriftByState = DriftedState & { readonly key: string; readonly minions: number };

export type DriftByMinion = {
  readonly id: string;
  readonly connected: boolean;
  readonly states: number;
  /** The ids of its first states. */
  readonly line: string;
  readonly contested: boolean;
  readonly since_ms: number;
};

export type DriftAnswer = {
  /** The most widespread, of `all_states`. */
  readonly states: readonly DriftByState[];
  readonly all_states: number;
  /** Those with the state that was asked for, or all that have drifted. */
  readonly minions: readonly DriftByMinion[];
  readonly all_minions: number;
  /** How many minions cannot report drift. */
  readonly unable: number;
};

export type MinionDriftAnswer = {
  readonly able: boolean;
  /** `changes` is only for a caller to whom `drift.list` would show it. */
  readonly states: readonly (DriftedState & {
    readonly contested: boolean;
    readonly changes?: readonly (readonly [path: string, text: string])[];
  })[];
};

export type PillarRow = {
  readonly path: string;
  /** As Python would write it, so that its type shows. Absent when masked. */
  readonly text?: string;
  readonly from: readonly string[];
  readonly overrides: readonly string[];
};

export type CompiledPillar = {
  readonly rows: readonly PillarRow[];
  /** How many values there was no room for. */
  readonly left_out: number;
  /** They may quote values, so a masked answer has a fixed text in their place. */
  readonly errors: readonly string[];
  /** The first paths at which the pillar that the master keeps for the minion is otherwise. */
  readonly differing: readonly string[];
};

export type PillarAnswer = CompiledPillar & {
  readonly compiled_ms: number;
  readonly may_reveal: boolean;
  /** State runs too use the kept pillar, until the cache's time is over. */
  readonly is_cached: boolean;
};

/** `packages` has the versions by name, where a name may end in an architecture. */
export type PackageHost = {
  readonly packages?: Readonly<Record<string, string>>;
  readonly reported: string;
  readonly connected: boolean;
};

export type PackageGroup = 'below' | 'not_below' | 'installed' | 'not_installed';

/** Of `inventory.packages`. */
export type PackagesAnswer = Readonly<Partial<Record<PackageGroup, Readonly<Record<string, PackageHost>>>>> & {
  readonly unknown: readonly string[];
};
