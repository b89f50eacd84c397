import type { Module } from '@saltern/kit';
import { eventStep, functionStep, parallelRunnersStep, runnerStep, stateStep, wheelStep } from '@saltern/orchestration';

export const states: Module['states'] = {
  function: functionStep,
  parallel_runners: parallelRunnersStep,
  runner: runnerStep,
  state: stateStep,
  wait_for_event: eventStep,
  wheel: wheelStep,
};
