import { startGateway } from './gateway.ts';
import type { MasterParts } from './parts.ts';
import { startPresenceEvents } from './reactor/presence-events.ts';
import { startReactor } from './reactor/start.ts';
import { startRunUpkeep } from './runs/upkeep.ts';
import { startMasterSchedule } from './schedule/start.ts';
import { startTrees } from './trees/start.ts';

/** Starts one of the daemon's optional parts if the config asks for it, and gives how to stop it. */
export type Service = (parts: MasterParts) => Promise<(() => unknown) | undefined>;

/** In order, and before the bus opens, so that the reactor misses no minion's start. */
export const SERVICES: readonly Service[] = [
  startRunUpkeep,
  startTrees,
  startReactor,
  startPresenceEvents,
  startMasterSchedule,
  startGateway,
];
