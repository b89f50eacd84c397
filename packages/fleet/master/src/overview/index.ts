export { fleetOf, keysOf, minionOf, minionRowsOf } from './fleet.ts';
export { activeRolloutsOf, jobOf, jobsOf, returnRowsOf } from './jobs.ts';
export { returnOf } from './returns.ts';
