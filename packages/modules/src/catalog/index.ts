import type { ModuleLoaders } from '@saltern/engine';
import { accountModules } from './accounts.ts';
import { commonestModules } from './commonest.ts';
import { fileFunctionModules, fileModules } from './files.ts';
import { fleetModules } from './fleet.ts';
import { kernelModules } from './kernel.ts';
import { lookupModules } from './lookups.ts';
import { machineModules } from './machine.ts';
import { orchestrationModules } from './orchestration.ts';
import { runningModules } from './running.ts';
import { scheduleModules } from './schedule.ts';
import { softwareModules } from './software.ts';

/**
 * Two families may each bring part of one module, as `test` has functions in one and states in another.
 * A member is looked for in the last family first, and no more parts are loaded than that takes.
 */
export const builtInModules: readonly ModuleLoaders[] = [
  accountModules,
  fileFunctionModules,
  fileModules,
  fleetModules,
  kernelModules,
  lookupModules,
  machineModules,
  runningModules,
  orchestrationModules,
  scheduleModules,
  softwareModules,
  commonestModules,
];
