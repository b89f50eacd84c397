export { jobActionsOf, jobToRepeat } from './job-actions.ts';
export { rightsAnswerOf } from './rights.ts';
