export interface ImpactOptions {
  /** The folder of the master's config. */
  readonly configDir?: string;
  /** The git work tree whose roots are read at each revision. */
  readonly repo: string;
  readonly from: string;
  /** By default the working tree. */
  readonly to?: string;
  /** A JSON file of grains by minion, in place of the master's store. */
  readonly grains?: string;
  readonly showPillar?: boolean;
}

/** Minions that have the same changes. */
export interface ImpactGroup {
  readonly minions: string[];
  /** These three are IDs of states. */
  readonly added: string[];
  readonly removed: string[];
  readonly changed: string[];
  /** Diffs by path. */
  readonly files: Record<string, string>;
  /** The keys that differ. */
  readonly pillar: string[];
}

export interface Impact {
  /** The largest first. */
  readonly groups: ImpactGroup[];
  readonly unchanged: string[];
  /** Why each does not compile at the new revision. */
  readonly failed: Record<string, string>;
  /** Why only the minion itself could tell. */
  readonly unknown: Record<string, string>;
}
