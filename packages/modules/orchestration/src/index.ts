export { eventStep } from './event-step.ts';
export * from './job-arguments.ts';
export { functionStep, stateStep } from './job-steps.ts';
export * from './master.ts';
export { parallelRunnersStep, runnerStep, wheelStep } from './master-steps.ts';
