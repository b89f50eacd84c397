import { isTransparent, type Planned, type StateDefinition, type Step } from '@saltern/engine';
import { KERNEL_FILE } from '@saltern/host';

/** Whether all that a step does is done to files and grains, through the context that it is given. */
export function isSeenThrough({ action, later, isOpaque }: Step, { apply }: StateDefinition): boolean {
  if (isOpaque || later) return false;
  return action ? action.do !== 'run' : apply === undefined || isTransparent(apply);
}

export const isHousekeeping = ({ isQuiet, isOpaque }: Step): boolean => isQuiet === true && !isOpaque;

const isKernels = ({ action }: Step): boolean => action?.do === 'write' && KERNEL_FILE.test(action.path);

/** Whether keeping files and grains is enough to take a plan back. */
export const isOnlyFiles = ({ plan, state }: Planned): boolean =>
  plan.steps.every(
    (step) =>
      isHousekeeping(step) ||
      (step.touches !== undefined && !state.reversal) ||
      (isSeenThrough(step, state) && !isKernels(step)),
  );

export const RUNS_COMMANDS = 'it does more than change files, and has no "undo" command';

/** Why what a state plans cannot be undone, as far as that is known before it runs. */
export function obstacleTo(planned: Planned): string | undefined {
  const { undo, state, args, facts } = planned;
  if (undo !== undefined) return undo === false ? 'it has "undo: False"' : undefined;
  if (isOnlyFiles(planned)) return undefined;
  return state.reversal ? state.reversal.obstacle?.(args, facts) : RUNS_COMMANDS;
}
