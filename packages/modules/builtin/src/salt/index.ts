import type { Module } from '@saltern/kit';
import { eventStep } from './event-step.ts';
import { functionStep, stateStep } from './job-steps.ts';
import { parallelRunnersStep, runnerStep, wheelStep } from './master-steps.ts';

export const states: Module['states'] = {
  function: functionStep,
  parallel_runners: parallelRunnersStep,
  runner: runnerStep,
  state: stateStep,
  wait_for_event: eventStep,
  wheel: wheelStep,
};
