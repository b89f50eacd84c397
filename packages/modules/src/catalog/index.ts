import type { ModuleLoaders } from '@saltern/engine';
import { accountModules } from './accounts.ts';
import { fileModules } from './files.ts';
import { fleetModules } from './fleet.ts';
import { kernelModules } from './kernel.ts';
import { lookupModules } from './lookups.ts';
import { machineModules } from './machine.ts';
import { runningModules } from './running.ts';
import { softwareModules } from './software.ts';

/** Two families may each bring part of one module, as `test` has functions in one and states in another. */
export const builtInModules: readonly ModuleLoaders[] = [
  accountModules,
  fileModules,
  fleetModules,
  kernelModules,
  lookupModules,
  machineModules,
  runningModules,
  softwareModules,
];
