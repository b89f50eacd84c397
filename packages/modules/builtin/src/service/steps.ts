import { setTimeout as sleep } from 'node:timers/promises';
import type { Applied, Context, Step } from '@saltern/kit';
import { timerMs, UserError } from '@saltern/values';
import type { BootArguments, ServiceArguments } from './arguments.ts';
import { isRunning, servicesOf } from './choose.ts';
import type { Action } from './manager.ts';
import { unmaskIfAsked } from './masks.ts';

/** A process that cannot read its configuration is mostly dead by then. */
const TRIAL_SECONDS = 1;

interface ControlStep {
  readonly args: ServiceArguments;
  readonly control: Action;
  readonly failure: Applied;
  readonly evenOnFailure?: ServiceStep;
}

interface BootStep {
  readonly args: BootArguments;
  readonly enable: boolean;
  /** What a failure's comment goes on to say of the service. */
  readonly condition: string;
}

export type ServiceStep = Step | (Step & (ControlStep | BootStep));

/** A daemon may die just after its start or reload, so this is part of the step, in which no fact is cached. */
async function tookEffect(context: Context, action: Action, args: ServiceArguments): Promise<boolean> {
  const { name, sig, no_block, init_delay } = args;
  const services = servicesOf(context);
  const run = no_block || action === 'stop' ? undefined : await services.currentRun?.(name);
  const isOnTrial = run !== undefined && (!run.reportsReady || action.endsWith('reload'));
  const seconds = init_delay ?? (isOnTrial ? TRIAL_SECONDS : 0);
  if (seconds > 0) await sleep(timerMs(seconds * 1000));
  if (no_block) return true;
  // A one-shot unit is meant to end.
  if (!(await isRunning(context, name, sig))) return action === 'stop' || (await services.endedWell?.(name)) === true;
  if (action === 'stop') return false;
  const now = await services.currentRun?.(name);
  return now === undefined || (now.id !== undefined && now.id === run?.id);
}

async function control(step: ControlStep, context: Context): Promise<Applied> {
  const { control: action, args, failure, evenOnFailure } = step;
  if (action !== 'stop') await unmaskIfAsked(context, args);
  const worked = await servicesOf(context).control(context, action, args.name, args.no_block);
  if (worked && (await tookEffect(context, action, args))) return {};
  return { ...failure, ...(evenOnFailure && (await applyStep(evenOnFailure, context))), failed: true };
}

export async function applyStep(step: ServiceStep, context: Context): Promise<Applied> {
  if ('control' in step) return control(step, context);
  if (!('enable' in step)) return {};
  const { args } = step;
  try {
    if (step.enable) await unmaskIfAsked(context, args);
    await servicesOf(context, args.root).setEnabled(context, args.name, step.enable);
    return {};
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const failure = `Failed when setting service ${args.name} to ${step.enable ? '' : 'not '}start at boot${step.condition}`;
    return { failed: true, changes: {}, comment: `${failure}. Additional information follows:\n\n${error.message}` };
  }
}
