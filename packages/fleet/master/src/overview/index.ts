export { attemptsOf } from './attempts.ts';
export { driftOf, minionDriftOf } from './drift.ts';
export { fleetOf, keysOf, minionOf, minionRowsOf } from './fleet.ts';
export { historyOf, weekOf } from './history.ts';
export { activeRolloutsOf, jobOf, jobsOf, returnAnswerOf, returnRowsOf } from './jobs.ts';
export { pillarOf } from './pillar.ts';
