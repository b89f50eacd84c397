import type { Logger, MasterConfig, MasterSettings } from '@saltern/config';
import type { JobRecords, Store } from '@saltern/store';
import type { Cluster } from './cluster/cluster.ts';
import type { EventBus } from './events.ts';
import type { Gate } from './fleet/gate.ts';
import type { KeyRing } from './fleet/key-ring.ts';
import type { Matcher } from './fleet/matching.ts';
import type { Mine } from './fleet/mine.ts';
import type { MinionData } from './fleet/minion-data.ts';
import type { Presence } from './fleet/presence.ts';
import type { Jobs } from './jobs/jobs.ts';
import type { RenderPool } from './render/pool.ts';
import type { Trees } from './trees/trees.ts';

/** A running master, as the handlers of its two sockets and its runners see it. */
export interface MasterParts {
  readonly settings: MasterSettings;
  readonly config: MasterConfig;
  /** The command line that starts one of Saltern's own commands, such as `render-worker`. */
  ownCommand(name: string): readonly string[];
  readonly store: Store;
  readonly cluster: Cluster;
  readonly trees: Trees;
  readonly pool: RenderPool;
  readonly log: Logger;
  readonly events: EventBus;
  readonly records: JobRecords;
  readonly keys: KeyRing;
  readonly gate: Gate;
  readonly presence: Presence;
  readonly data: MinionData;
  readonly matcher: Matcher;
  readonly mine: Mine;
  readonly jobs: Jobs;
}
