import type { Logger, MasterConfig, MasterSettings } from '@saltern/config';
import type { JobRecords, Store } from '@saltern/store';
import type { AuditLog } from './audit/audit-log.ts';
import type { Cluster } from './cluster/cluster.ts';
import type { EventBus } from './events.ts';
import type { Gate } from './fleet/gate.ts';
import type { KeyRing } from './fleet/key-ring.ts';
import type { Matcher } from './fleet/matching.ts';
import type { Mine } from './fleet/mine.ts';
import type { MinionData } from './fleet/minion-data.ts';
import type { Presence } from './fleet/presence.ts';
import type { Jobs } from './jobs/jobs.ts';
import type { MasterKeys } from './master-keys.ts';
import type { RenderPool } from './render/pool.ts';
import type { Run, RunRequest } from './runs/run.ts';
import type { Trees } from './trees/trees.ts';

/** A running master. Only what routes requests has all of it: whatever does the work names its `Parts`. */
export interface MasterParts {
  readonly settings: MasterSettings;
  readonly config: MasterConfig;
  /** The command line that starts one of Saltern's own commands, such as `render-worker`. */
  ownCommand(name: string): readonly string[];
  readonly store: Store;
  readonly audit: AuditLog;
  readonly cluster: Cluster;
  readonly trees: Trees;
  readonly pool: RenderPool;
  readonly log: Logger;
  readonly events: EventBus;
  readonly records: JobRecords;
  readonly keys: KeyRing;
  readonly masterKeys: MasterKeys;
  readonly gate: Gate;
  readonly presence: Presence;
  readonly data: MinionData;
  readonly matcher: Matcher;
  readonly mine: Mine;
  readonly jobs: Jobs;
  /** Each is called once the settings of a reload are in place. */
  readonly reloads: (() => unknown)[];
  startRun(request: RunRequest): Promise<Run>;
}

export type Parts<Name extends keyof MasterParts> = Pick<MasterParts, Name>;

/** Starts one of the daemon's optional parts if the config asks for it, and gives how to stop it. */
export type Service<Needs> = (parts: Needs) => Promise<(() => unknown) | undefined>;
