import { type Call, parseArgumentValue, peerCall, returnerNames } from '@saltern/jobs';
import { arg, type Context, defineFunction, type MasterServices, masterOf } from '@saltern/kit';
import { type Mapping, mapping, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

type PeerReturn = Awaited<ReturnType<MasterServices['publish']>>['returns'][number];

const callArgs = {
  fun: arg.text.describe('The function.'),
  arg: arg.of('text', 'list').optional().describe('Its one argument, or a list of them. `name=value` is a keyword.'),
};
const timeout = arg.seconds.refine((seconds) => seconds <= 3600, 'must be at most an hour').default(5);

const jobArgs = z.object({
  tgt: z
    .union([arg.text, z.array(arg.text)], 'must be a target')
    .meta({ type: 'target' })
    .describe('The minions. Pillar is matched only by whole values.'),
  ...callArgs,
  tgt_type: arg.text.default('glob').describe('How the target is read.'),
  returner: arg.text.default('').describe('Returners that the minions hand their results to.'),
  timeout: timeout.describe('Seconds to wait. A minion that has not returned by then is left out.'),
});

function callOf(given: { fun: string; arg?: Value }): Call {
  const read = typeof given.arg === 'string' ? parseArgumentValue(given.arg) : given.arg;
  // One text is read again as a word, and so must not be unquoted twice.
  return peerCall(
    given.fun,
    Array.isArray(read) ? read : read === undefined || read === null ? [] : [given.arg ?? null],
  );
}

async function publish(
  args: z.output<typeof jobArgs>,
  context: Context,
  show: (returned: PeerReturn) => Value,
): Promise<Mapping> {
  if (args.fun.includes(',')) throw new UserError(`A minion can publish one function at a time, not '${args.fun}'`);
  const { refusal, returns } = (await context.master?.publish({
    target: args.tgt,
    targetType: args.tgt_type,
    call: callOf(args),
    returners: returnerNames(args.returner),
    timeoutSeconds: args.timeout,
  })) ?? { refusal: 'It needs a master, and this runs without one.', returns: [] };
  if (refusal !== undefined) context.log.warn(`${args.fun} was not published. ${refusal}`);
  // In one order, so that a template which loops over them gives the same file each time.
  const sorted = [...returns].sort((left, right) => (left.minion < right.minion ? -1 : 1));
  return new Map(sorted.map((returned) => [returned.minion, show(returned)]));
}

export const functions = {
  publish: defineFunction({
    doc: `Calls a function on other minions, and gives what each returns. Empty unless the master's \`peer\` allows
it.

A call has one function, which cannot be one of \`publish\`. It is sent once: if the master is lost
meanwhile, it fails, and the function may have run. Keywords that begin with two underscores are
dropped.`,
    examples: ["salt lb1 publish.publish 'web*' grains.get ipv4"],
    args: jobArgs.extend({ via_master: arg.unsupported('a minion has one master at a time') }),
    run: (args, context) => publish(args, context, ({ value }) => value),
  }),

  full_data: defineFunction({
    doc: 'As `publish.publish`, with each result under `ret`, beside its `retcode`.',
    examples: ["salt lb1 publish.full_data 'web*' test.ping"],
    args: jobArgs,
    run: (args, context) =>
      publish(args, context, ({ value, retcode, outputter }) =>
        mapping({ ret: value, retcode, success: retcode === 0, ...(outputter && { out: outputter }) }),
      ),
  }),

  runner: defineFunction({
    doc: "Calls a runner on the master. Empty unless the master's `peer_run` allows it.",
    examples: ['salt lb1 publish.runner manage.up'],
    args: z.object({ ...callArgs, timeout: timeout.describe('Seconds to wait, if more than a minute.') }),
    async run(args, context) {
      const master = masterOf(context, 'publish.runner');
      const { refusal, value, success } = await master.runner({ call: callOf(args), timeoutSeconds: args.timeout });
      if (refusal !== undefined) context.log.warn(`The runner ${args.fun} was not called. ${refusal}`);
      else if (!success) context.setExitStatus(1);
      return refusal === undefined ? value : {};
    },
  }),
};
