import { setTimeout as sleep } from 'node:timers/promises';
import { type Applied, arg, type Context, rootArg, type Step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { textOrNothing } from '../cmd/arguments.ts';
import { isRunning, maskingOf, servicesOf } from './choose.ts';
import type { Action } from './manager.ts';
import { serviceName } from './names.ts';
import { reloadUnits } from './systemd.ts';

export const controlArgs = {
  no_block: arg.flag.default(false).describe('systemd: do not wait for the job to finish.'),
  unmask: arg.flag.default(false).describe('systemd: remove a lasting mask first.'),
  unmask_runtime: arg.flag.default(false).describe('systemd: remove a mask under /run first.'),
};

/** A process that cannot read its configuration is mostly dead by then. */
const TRIAL_SECONDS = 1;

export const serviceArgs = z.object({
  name: serviceName,
  enable: arg.flag.optional().describe('Whether it starts at boot. Left as it is unless given.'),
  sig: textOrNothing.describe('Init scripts: it counts as running if the command line of a process matches this.'),
  init_delay: arg.number
    .optional()
    .describe('Seconds to wait after starting, restarting or stopping it, before it is asked whether it runs.'),
  ...controlArgs,
  reload: arg.flag.default(false).describe('When a watched state changes, reload it instead of restarting it.'),
  force: arg.flag.default(false).describe('With `reload`: use `force-reload`.'),
  full_restart: arg.flag.default(false).describe('When a watched state changes, restart it even with `reload`.'),
  root: arg.unsupported('only service.enabled and service.disabled work on another root', ''),
});

export const bootArgs = serviceArgs
  .pick({ name: true, no_block: true, unmask: true, unmask_runtime: true })
  .extend({ root: rootArg });

export type BootArguments = z.output<typeof bootArgs>;
export type ServiceArguments = Omit<z.output<typeof serviceArgs>, 'root'>;

export async function unmaskIfAsked(
  context: Context,
  { name, unmask, unmask_runtime, root }: BootArguments,
): Promise<void> {
  for (const runtime of [false, true]) {
    if (!(runtime ? unmask_runtime : unmask) || !servicesOf(context, root).masking?.isMasked(name, runtime)) continue;
    await maskingOf(context, root).setMasked(context.host.commands, name, false, runtime);
  }
}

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

/** Has systemd read its unit files again, or else does nothing. */
interface IdleStep {
  readonly reloadsUnits: boolean;
}

export type ServiceStep = Step & (ControlStep | BootStep | IdleStep);

/** A daemon may die just after its start or reload has succeeded. A one-shot unit, though, is meant to end. */
async function tookEffect(context: Context, action: Action, args: ServiceArguments): Promise<boolean> {
  const { name, sig, no_block, init_delay } = args;
  const services = servicesOf(context);
  const run = no_block || action === 'stop' ? undefined : await services.currentRun?.(name);
  const isOnTrial = run !== undefined && (!run.reportsReady || action.endsWith('reload'));
  const seconds = init_delay ?? (isOnTrial ? TRIAL_SECONDS : 0);
  if (seconds > 0) await sleep(seconds * 1000);
  if (no_block) return true;
  if (!(await isRunning(context, name, sig))) return action === 'stop' || (await services.endedWell?.(name)) === true;
  return action !== 'stop' && (run === undefined || ((await services.currentRun?.(name)) ?? run).id === run.id);
}

async function control(
  { control: action, args, failure, evenOnFailure }: ControlStep,
  context: Context,
): Promise<Applied> {
  if (action !== 'stop') await unmaskIfAsked(context, args);
  const worked = await servicesOf(context).control(context.host.commands, action, args.name, args.no_block);
  if (worked && (await tookEffect(context, action, args))) return {};
  return { ...failure, ...(evenOnFailure && (await applyStep(evenOnFailure, context))), failed: true };
}

export async function applyStep(step: ServiceStep, context: Context): Promise<Applied> {
  if ('control' in step) return control(step, context);
  if ('reloadsUnits' in step) {
    if (step.reloadsUnits) await reloadUnits(context.host.commands);
    return {};
  }
  const { args } = step;
  try {
    if (step.enable) await unmaskIfAsked(context, args);
    await servicesOf(context, args.root).setEnabled(context.host.commands, args.name, step.enable);
    return {};
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const failure = `Failed when setting service ${args.name} to ${step.enable ? '' : 'not '}start at boot${step.condition}`;
    return { failed: true, changes: {}, comment: `${failure}. Additional information follows:\n\n${error.message}` };
  }
}
