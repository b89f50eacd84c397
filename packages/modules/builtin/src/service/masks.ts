import {
  arg,
  type Context,
  defineFunction,
  defineState,
  defineStepFunction,
  perform,
  planned,
  type ReadContext,
  rootArg,
  type Step,
  settled,
  step,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { type BootArguments, serviceName } from './arguments.ts';
import { servicesOf } from './choose.ts';
import { systemctlFor, unitOf } from './units.ts';

const maskArgs = z.object({
  name: serviceName,
  runtime: arg.flag.default(false).describe('The mask that lasts until the next boot.'),
  root: rootArg,
});

type Mask = z.output<typeof maskArgs>;

function requireMasks(context: ReadContext, root?: string): void {
  if (!servicesOf(context, root).masking) throw new UserError('Service masking not available on this minion');
}

function isMasked({ name, runtime, root }: Mask, context: ReadContext): boolean {
  requireMasks(context, root);
  const [{ files }, path] = [context.host, `${root ?? ''}/${runtime ? 'run' : 'etc'}/systemd/system/${unitOf(name)}`];
  return files.linkStatus(path)?.kind === 'symlink' && files.linkTarget(path) === '/dev/null';
}

export function setMask(verb: 'mask' | 'unmask', { name, runtime, root }: Mask): Step {
  const argv = [...systemctlFor(root), verb, ...(runtime ? ['--runtime'] : []), unitOf(name)];
  return step.run(argv, { failure: `Failed to ${verb} service '${name}'` });
}

/** Of the masks that the arguments ask to remove, those that are there. */
export function masksInTheWay(context: ReadContext, args: BootArguments): Mask[] {
  const { name, root } = args;
  const asked = [...(args.unmask ? [false] : []), ...(args.unmask_runtime ? [true] : [])];
  const masks = asked.map((runtime) => ({ name, runtime, root }));
  return masks.filter((mask) => servicesOf(context, root).masking && isMasked(mask, context));
}

export async function unmaskIfAsked(context: Context, args: BootArguments): Promise<void> {
  await perform(
    context,
    masksInTheWay(context, args).map((mask) => setMask('unmask', mask)),
  );
}

const maskFunction = (doc: string, verb: 'mask' | 'unmask') =>
  defineStepFunction({
    doc,
    args: maskArgs,
    steps(args, context) {
      requireMasks(context, args.root);
      return [setMask(verb, args)];
    },
  });

const maskState = (doc: string, verb: 'mask' | 'unmask') =>
  defineState({
    doc,
    examples: [`rpcbind: service.${verb}ed`],
    args: maskArgs.omit({ root: true }),
    inspect: isMasked,
    plan({ name, runtime }, old) {
      const done = `${runtime ? 'runtime ' : ''}${verb}ed`;
      if (old === (verb === 'mask')) return settled(`Service ${name} ${old ? 'is' : 'was'} already ${done}`);
      return planned([setMask(verb, { name, runtime })], {
        changes: { [runtime ? 'runtime masked' : 'masked']: { old, new: !old } },
        would: `Service ${name} would be ${done}`,
        did: `Service ${name} was ${done}`,
      });
    },
    reversal: {
      read: isMasked,
      restore: async (args, { before }, context) =>
        void (await perform(context, [setMask(before ? 'mask' : 'unmask', args)])),
    },
  });

export const functions = {
  mask: { ...maskFunction('Masks a systemd unit.', 'mask'), examples: ["salt '*' service.mask rpcbind"] },
  unmask: { ...maskFunction('Unmasks a systemd unit.', 'unmask'), examples: ["salt '*' service.unmask rpcbind"] },
  masked: defineFunction({ doc: 'Returns whether a systemd unit is masked.', args: maskArgs, run: isMasked }),
};

export const states = {
  masked: maskState('Ensures that a systemd unit is masked, so that nothing can start it.', 'mask'),
  unmasked: maskState('Ensures that a systemd unit is not masked.', 'unmask'),
};
