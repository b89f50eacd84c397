import type { Logger, MinionConfig } from '@saltern/config';
import type { Context, MasterServices, PillarRequest, RunningJob, SaltclassQuery, Secrets } from '@saltern/engine';
import type { FileTree, TopMatches } from '@saltern/tree';
import type { Mapping, Value } from '@saltern/values';
import type { MinionCatalog } from './catalog/index.ts';

export interface GrainsSource {
  /** The same mapping until a grain changes. Nobody may change it in place. */
  current(): Promise<Mapping>;
  change: Context['changeGrains'];
  refresh(): Promise<void>;
}

/** `kept` is the pillar as last compiled; `refresh` compiles it and keeps it; `once` compiles it for the caller alone. */
type PillarMode = 'kept' | 'refresh' | 'once';

export interface TopsRequest {
  readonly saltenv?: string;
  readonly topFile?: string;
}

/** Where a minion's files, pillar and list of states come from: its own disk, or a master. */
export interface Upstream {
  /** A view for one job. */
  openFiles(): FileTree;
  pillar(request: PillarRequest, mode: PillarMode): Promise<Mapping>;
  /** The context gives the pillar to match with, and renders a top file that has to be rendered here. */
  tops(request: TopsRequest, context: Context): Promise<TopMatches>;
  saltclass(query: SaltclassQuery): Promise<Value>;
  readonly master?: MasterServices;
}

/** What a minion is made of, whether it is a daemon's job, `salt-call`, or a master rendering on its behalf. */
export interface MinionParts {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly catalog: MinionCatalog;
  readonly grains: GrainsSource;
  readonly secrets: Secrets;
  readonly upstream: Upstream;
  readonly runner?: Context['runner'];
  /** That of a pillar compile or a reaction. A job makes its own. */
  readonly provenance?: Context['provenance'];
  runningJobs(): RunningJob[];
}

export type PartsWithoutUpstream = Omit<MinionParts, 'upstream'> & {
  /** On a master, the id of the commits that the minion's job began with. */
  readonly revision?: string;
};
