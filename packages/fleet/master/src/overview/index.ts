export { attemptsOf } from './attempts.ts';
export { fleetOf, keysOf, minionOf, minionRowsOf } from './fleet.ts';
export { activeRolloutsOf, jobOf, jobsOf, returnAnswerOf, returnRowsOf } from './jobs.ts';
