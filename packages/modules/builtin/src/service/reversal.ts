import { type ApplyContext, type InspectContext, perform, type Reversal } from '@saltern/kit';
import { UserError } from '@saltern/values';
import type { BootArguments, ServiceArguments } from './arguments.ts';
import { isRunning, servicesOf } from './choose.ts';
import type { Action, BootSetting } from './manager.ts';
import { masksInTheWay, setMask } from './masks.ts';
import { applyStep } from './steps.ts';

/** `masks` has `runtime` of each that the state would remove. */
type Boot = { readonly boot: BootSetting | null; readonly masks: readonly boolean[] };
type Standing = Boot & { readonly running: boolean; readonly isTriggered: boolean };

/** By service, how an undo is to leave it. It goes backwards, so the run's first state has the last word. */
const wishes = (): Map<string, { readonly runs: boolean; readonly action?: Action }> => new Map();

async function bootOf({ name, root }: BootArguments, context: InspectContext): Promise<BootSetting | null> {
  const services = servicesOf(context, root);
  return (await services.isAvailable(name)) ? services.bootSetting(name) : null;
}

const readBoot = async (args: BootArguments, context: InspectContext): Promise<Boot> => ({
  boot: await bootOf(args, context),
  masks: masksInTheWay(context, args).map(({ runtime }) => runtime),
});

async function restoreMasks({ name, root }: BootArguments, { masks }: Boot, context: ApplyContext): Promise<void> {
  await perform(
    context,
    masks.map((runtime) => setMask('mask', { name, runtime, root })),
  );
}

async function restoreBoot(args: BootArguments, before: BootSetting | null, context: ApplyContext): Promise<void> {
  const now = await bootOf(args, context);
  if (now === null || before === null || before === now || before === 'static') return;
  await servicesOf(context, args.root).setEnabled(context, args.name, before === 'enabled');
}

async function control(args: ServiceArguments, action: Action, context: ApplyContext): Promise<void> {
  const failure = { comment: `Failed to ${action} the service ${args.name}` };
  const { failed, comment } = await applyStep({ args, control: action, failure }, context);
  if (failed) throw new UserError(comment ?? failure.comment);
}

export const bootReversal: Reversal<BootArguments, unknown, Boot> = {
  read: readBoot,
  async restore(args, { before }, context) {
    await restoreBoot(args, before.boot, context);
    await restoreMasks(args, before, context);
  },
};

/** A service is stopped in its turn, but started or reloaded only once its files are back. */
export const serviceReversal = (
  reactionOf: (args: ServiceArguments) => Action | undefined,
  isReaction: boolean,
): Reversal<ServiceArguments, unknown, Standing> => ({
  async read(args, context) {
    const boot = await readBoot(args, context);
    const running = boot.boot !== null && (await isRunning(context, args.name, args.sig));
    return { ...boot, running, isTriggered: isReaction || context.state.isTriggered };
  },
  // A service that has died of the change is the very reason to undo it.
  hasMoved: (left, now) => left.boot !== now.boot,
  async restore(args, { before }, context) {
    const { name, sig } = args;
    const wished = context.shared(wishes);
    if (before.boot === null && before.masks.length === 0) return;
    await restoreBoot(args, before.boot, context);
    wished.set(name, {
      runs: before.running,
      action: wished.get(name)?.action ?? (before.isTriggered ? reactionOf(args) : undefined),
    });
    if (!before.running) {
      const isUp = (await isRunning(context, name, sig)) || (await servicesOf(context).isStarting?.(name));
      if (isUp) await control(args, 'stop', context);
    }
    await restoreMasks(args, before, context);
    // One that ran though it was masked cannot be started again.
    if (!before.running || before.masks.length > 0) return;
    return async () => {
      const wish = wished.get(name);
      wished.delete(name);
      // Its package may have come with the run, and gone with the undo.
      if (!wish?.runs || (await bootOf(args, context)) === null) return;
      const action = (await isRunning(context, name, sig)) ? wish.action : 'restart';
      if (action) await control(args, action, context);
    };
  },
});
