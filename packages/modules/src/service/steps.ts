import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@saltern/data';
import { type Applied, arg, type Context, type Step } from '@saltern/engine';
import * as z from 'zod';
import { textOrNothing } from '../cmd/arguments.ts';
import { isRunning, maskingOf, servicesOf } from './choose.ts';
import type { Action } from './manager.ts';
import { serviceName } from './names.ts';

export const controlArgs = {
  no_block: arg.flag.default(false).describe('systemd: do not wait for the job to finish.'),
  unmask: arg.flag.default(false).describe('systemd: remove a lasting mask first.'),
  unmask_runtime: arg.flag.default(false).describe('systemd: remove a mask under /run first.'),
};

export const serviceArgs = z.object({
  name: serviceName,
  enable: arg.flag.optional().describe('Whether it starts at boot. Left as it is unless given.'),
  sig: textOrNothing.describe('Init scripts: it counts as running if the command line of a process matches this.'),
  init_delay: arg.number.optional().describe('Seconds to wait after starting, restarting or stopping it.'),
  ...controlArgs,
  reload: arg.flag.default(false).describe('When a watched state changes, reload it instead of restarting it.'),
  force: arg.flag.default(false).describe('With `reload`: use `force-reload`.'),
  full_restart: arg.flag.default(false).describe('When a watched state changes, restart it even with `reload`.'),
});

export type ServiceArguments = z.output<typeof serviceArgs>;

type Unmasking = Pick<ServiceArguments, 'name' | 'unmask' | 'unmask_runtime'>;

export async function unmaskIfAsked(context: Context, { name, unmask, unmask_runtime }: Unmasking): Promise<void> {
  for (const runtime of [false, true]) {
    if (!(runtime ? unmask_runtime : unmask) || !servicesOf(context).masking?.isMasked(name, runtime)) continue;
    await maskingOf(context).setMasked(context.host.commands, name, false, runtime);
  }
}

interface ControlStep {
  readonly action: Action;
  readonly failure: Applied;
  readonly evenOnFailure?: ServiceStep;
}

interface BootStep {
  readonly enable: boolean;
  /** What a failure's comment goes on to say of the service. */
  readonly condition: string;
}

/** With neither an action nor a boot setting, there is nothing to do. */
export type ServiceStep = Step & { readonly args: ServiceArguments } & (
    | ControlStep
    | BootStep
    | { readonly enable?: undefined }
  );

async function control(context: Context, action: Action, args: ServiceArguments): Promise<boolean> {
  if (!(await servicesOf(context).control(context.host.commands, action, args.name, args.no_block))) return false;
  if (args.init_delay) await sleep(args.init_delay * 1000);
  return true;
}

/** A daemon may die just after its script has reported success. A one-shot unit, though, is meant to end. */
async function tookEffect(
  context: Context,
  action: Action,
  { name, sig, no_block }: ServiceArguments,
): Promise<boolean> {
  if (no_block || (action !== 'start' && action !== 'stop')) return true;
  if ((await isRunning(context, name, sig)) === (action === 'start')) return true;
  return action === 'start' && (await servicesOf(context).endedWell?.(name)) === true;
}

export async function applyStep(step: ServiceStep, context: Context): Promise<Applied> {
  const { args } = step;
  if ('action' in step) {
    if (step.action !== 'stop') await unmaskIfAsked(context, args);
    const worked = (await control(context, step.action, args)) && (await tookEffect(context, step.action, args));
    if (worked) return {};
    return { ...step.failure, ...(step.evenOnFailure && (await applyStep(step.evenOnFailure, context))), failed: true };
  }
  if (step.enable === undefined) return {};
  try {
    if (step.enable) await unmaskIfAsked(context, args);
    await servicesOf(context).setEnabled(context.host.commands, args.name, step.enable);
    return {};
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const failure = `Failed when setting service ${args.name} to ${step.enable ? '' : 'not '}start at boot${step.condition}`;
    return { failed: true, changes: {}, comment: `${failure}. Additional information follows:\n\n${error.message}` };
  }
}
