import { arg } from '@saltern/arguments';
import { parseCall, rolloutArguments, rolloutOptionsFrom } from '@saltern/jobs';
import { type Mapping, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { jobRequestSchema } from '../jobs/request.ts';
import { targetArgument, targetingOf, targetType } from './arguments.ts';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('jobs', 'matcher', 'settings', 'store');

const plans = () => import('../plans/index.ts');

const id = arg.text
  .pipe(z.string().regex(/^\d{20}$/, 'must be the id of a plan, which has 20 digits'))
  .describe("The plan's id.");

const rollout = rolloutArguments();
const { timeout, subset, batch, batch_per } = rollout;

/** A job's options are stored, and must be read again after a restart. */
function checked<Options extends object>(options: Options): Options {
  const call = { fun: '', args: [], kwargs: new Map() };
  const job = { target: '', targetType: '', ...options, calls: [call], compound: false, user: '' };
  const [fault] = jobRequestSchema.safeParse(job).error?.issues ?? [];
  if (fault) throw new UserError(`The master cannot take this job. ${fault.path.join('.')}: ${fault.message}`);
  return options;
}

export const planRunners: Runners = {
  'plan.create': defineRunner({
    doc:
      'Previews a state run, and stores and returns what it would change, by the minions that would change ' +
      'alike.\n\n' +
      'The plan is `{id, user, minions, unchanged, failed, groups}`. `failed` gives the reason for each ' +
      'minion that is left out; the runner still succeeds then. Each group is `{minions, states, ' +
      'unforeseen}`, and the largest comes first. A state is `{id, function, name, changes, undoable}`. One ' +
      'without `changes` has its `comment`, one that cannot be undone has the `obstacle`, and one that a ' +
      'preview cannot follow has `opaque: true`.\n\n' +
      '`unforeseen` lists states that may run although the plan shows no change for them. They are those ' +
      'with `onlyif`, `unless` or a slot that follow any change. After an opaque state, they are also those ' +
      'that have `creates`, edit or copy a file, or need something that is not there yet.',
    examples: ["salt-run plan.create 'web*' nginx"],
    outputter: 'plan',
    checksRights: true,
    args: z.object({
      tgt: targetArgument.describe('The minions.'),
      mods: z
        .union([arg.text, z.array(arg.text)], 'must be SLS names')
        .optional()
        .meta({ type: 'list' })
        .describe('The SLS files. Without any, the highstate.'),
      tgt_type: targetType,
      delimiter: arg.text.optional().describe("What separates the keys of a grain's or a pillar's path in the target."),
      pillar: arg.mapping.optional().describe('Values to lay over the pillar.'),
      saltenv: arg.text.optional().describe('The environment whose files are used.'),
      pillarenv: arg.text.optional().describe('The one pillar environment to use.'),
      exclude: arg.of('text', 'list of mappings').optional().describe('What to leave out, as for `state.apply`.'),
      queue: arg.flag.optional().describe('Wait for a state run that is under way, instead of failing.'),
      fun: arg.text.default('state.apply').describe('Another function that runs states, such as `state.sls_id`.'),
      arg: arg.list(arg.value).default([]).describe('Its positional arguments, after `mods`.'),
      kwarg: arg.mapping.optional().describe('Its further keyword arguments.'),
      ...{ timeout, subset, batch, batch_per },
    }),
    async run(args, { requester, ...parts }) {
      const kwargs: Mapping = new Map(args.kwarg);
      for (const name of ['pillar', 'saltenv', 'pillarenv', 'exclude', 'queue'] as const)
        if (args[name] !== undefined) kwargs.set(name, args[name]);
      const call = {
        fun: args.fun,
        args: [...(args.mods === undefined ? [] : [args.mods]), ...args.arg] as Value[],
        kwargs,
      };
      const spread = checked({
        ...targetingOf(args),
        delimiter: args.delimiter,
        ...rolloutOptionsFrom(args, undefined),
      });
      if (args.delimiter !== undefined) await requester.assertMayTarget(spread);
      return (await plans()).createPlan(call, spread, requester, parts);
    },
  }),

  'plan.show': defineRunner({
    doc: 'A stored plan, as `plan.create` returned it.',
    examples: ['salt-run plan.show 20260307091502123000'],
    outputter: 'plan',
    checksRights: true,
    worksIdle: true,
    args: z.object({ id }),
    run: async (args, context) => (await plans()).showPlan(args.id, context),
  }),

  'plan.apply': defineRunner({
    doc:
      'Rolls a plan out, once. A minion on which it would do anything else than it showed changes nothing, ' +
      'and fails.\n\n' +
      'Each minion compares what its states would really do, not only what was shown. So another password ' +
      'in a sealed value, another checksum of a download or another `env` makes a plan stale, and so does ' +
      'an edit of an unforeseen state. A secret that was only sealed afresh does not. A Python state is ' +
      'compared by its arguments and its preview, not by its code.\n\n' +
      'It returns `{jid, returns}`, with `halted` and `aftermath` if there is more to tell. `batch.retry` ' +
      'on that job reaches the minions that were skipped or down, under the same checks.',
    examples: ['salt-run plan.apply 20260307091502123000 batch=1,50%'],
    outputter: 'plan',
    checksRights: true,
    args: z.object({
      id,
      ...rollout,
      wait: arg.flag.default(true).describe("With False, it gives the job's id at once."),
    }),
    async run(args, context) {
      const healthCheck = args.health_check === undefined ? undefined : parseCall(args.health_check);
      const options = checked(rolloutOptionsFrom(args, healthCheck));
      return (await plans()).applyPlan(args.id, { ...options, waits: args.wait }, context);
    },
  }),

  'plan.list': defineRunner({
    doc: 'The plans of the last day that the caller may see, newest first.',
    checksRights: true,
    worksIdle: true,
    args: z.object({}),
    run: async (_args, context) => (await plans()).listPlans(context),
  }),
};
