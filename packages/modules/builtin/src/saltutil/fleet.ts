import { returnerNames, splitArguments } from '@saltern/jobs';
import { arg, defineFunction, masterOf } from '@saltern/kit';
import { mapping } from '@saltern/values';
import * as z from 'zod';
import { rotate } from '../key/rotation.ts';

export const functions = {
  cmd: defineFunction({
    doc: 'Runs a function on minions, from an orchestration or `salt-run salt.cmd`. Each result is under `ret`.',
    args: z.object({
      tgt: z
        .union([arg.text, z.array(arg.text)], 'must be a target')
        .meta({ type: 'target' })
        .describe('The minions.'),
      fun: arg.text.describe('The function.'),
      arg: arg.list(arg.value).default([]).describe('Its positional arguments.'),
      timeout: arg.seconds.optional().describe('How long a minion may take to accept the job.'),
      tgt_type: arg.text.default('glob').describe('How the target is read.'),
      ret: arg.text.default('').describe('Returners that the minions hand their results to.'),
      kwarg: arg.mapping.default(new Map()).describe('Its keyword arguments.'),
      ssh: arg.unsupported('the master does not run jobs over ssh', false),
      batch: arg.text.optional().describe('At most this many at once.'),
      subset: arg.integer.optional().describe('Only this many of the connected minions, picked at random.'),
    }),
    async run({ tgt, fun, arg: given, timeout, tgt_type, ret, kwarg, batch, subset }, context) {
      const { args, kwargs } = splitArguments(given);
      const { jid, minions } = await (await import('@saltern/orchestration')).masterOf(context).runJob({
        target: tgt,
        targetType: tgt_type,
        calls: [{ fun, args, kwargs: new Map([...kwargs, ...kwarg]) }],
        timeoutSeconds: timeout,
        returners: returnerNames(ret),
        batch,
        subset,
      });
      const returned = minions.filter(({ condition }) => condition === 'returned');
      return new Map(
        returned.map(({ minion, value = null, failed }) => [
          minion,
          mapping({ ret: value, retcode: Number(failed), jid }),
        ]),
      );
    },
  }),

  regen_keys: {
    ...rotate,
    doc:
      'Another name for `key.rotate`. On a Salt minion it deletes the keys instead, so use `key.rotate` on ' +
      'a mixed fleet.',
    examples: [],
  },

  revoke_auth: defineFunction({
    doc: "Has the master delete this minion's key, unless its `allow_minion_key_revoke` is off. A job cannot return after that.",
    examples: ['salt-call saltutil.revoke_auth'],
    args: z.object({ preserve_minion_cache: arg.unsupported("the master's own setting decides", false) }),
    run: (_args, context) => masterOf(context, 'saltutil.revoke_auth').revokeKey(),
  }),
};
