import type { Logger, MasterSettings } from '@saltern/config';
import type { JobRecords } from '@saltern/store';
import type { EventBus } from './events.ts';
import type { Gate } from './fleet/gate.ts';
import type { KeyRing } from './fleet/key-ring.ts';
import type { Matcher } from './fleet/matching.ts';
import type { Mine } from './fleet/mine.ts';
import type { MinionData } from './fleet/minion-data.ts';
import type { Presence } from './fleet/presence.ts';
import type { Jobs } from './jobs/jobs.ts';

/** A running master, as the handlers of its two sockets and its runners see it. */
export interface MasterParts {
  readonly settings: MasterSettings;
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
