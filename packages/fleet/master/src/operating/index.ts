// Tells the console what a login may do, by the very checks that a real request passes.

export { functionOf, functionsOf } from './functions.ts';
export { jobActionsOf, jobToRepeat } from './job-actions.ts';
export { undoAnswerOf } from './later-jobs.ts';
export { planAnswerOf, planChangesOf, planRowsOf } from './plans.ts';
export { rightsAnswerOf } from './rights.ts';
export { runOf, runsOf } from './runs.ts';
export { trialOf } from './trial.ts';
