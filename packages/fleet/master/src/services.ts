import { startActivityUpkeep } from './activity.ts';
import { startAuditUpkeep } from './audit/upkeep.ts';
import { startEngines } from './engines/start.ts';
import { startEventReturn } from './event-return/start.ts';
import { startGateway } from './gateway.ts';
import type { MasterParts, Service } from './parts.ts';
import { startPresenceEvents } from './reactor/presence-events.ts';
import { startReactor } from './reactor/start.ts';
import { startRunUpkeep } from './runs/upkeep.ts';
import { startMasterSchedule } from './schedule/start.ts';
import { startTrees } from './trees/start.ts';

/** In order, and before the bus opens, so that the reactor misses no minion's start. */
export const SERVICES: readonly Service<MasterParts>[] = [
  startAuditUpkeep,
  startRunUpkeep,
  startActivityUpkeep,
  startTrees,
  startEventReturn,
  startReactor,
  startPresenceEvents,
  startMasterSchedule,
  startGateway,
  startEngines,
];
