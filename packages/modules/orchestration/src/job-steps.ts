import type { Call } from '@saltern/jobs';
import { type Applied, type ApplyContext, arg, argsInOrder, defineState, refused } from '@saltern/kit';
import { nameList } from '@saltern/session';
import { isTruthy, mapping, splitWords, str, type Value } from '@saltern/values';
import type * as z from 'zod';
import { argumentsOf, jobArguments, jobOf } from './job-arguments.ts';
import { masterOf } from './master.ts';
import { hasChanges, hasPendingStates, verdictOnFunction, verdictOnStates } from './verdicts.ts';

const tolerance = {
  expect_minions: arg.flag.default(true).describe('A minion that does not return fails the step. False leaves it out.'),
  fail_minions: nameList.default([]).describe('Minions that may fail.'),
  allow_fail: arg.integer.default(0).describe('How many other minions may fail.'),
};

const stateArguments = argsInOrder(
  `name tgt ssh tgt_type ret ret_config ret_kwargs highstate sls top saltenv test pillar pillarenv
  expect_minions exclude fail_minions allow_fail concurrent timeout batch queue subset orchestration_jid failhard`,
  {
    name: arg.text.describe('Any name for the step.'),
    ...jobArguments,
    highstate: arg.flag.default(false).describe('Runs the highstate.'),
    top: arg.text.optional().describe('Runs the highstate of this top file.'),
    sls: nameList.default([]).describe('The SLS files to run, as a list or separated by commas.'),
    saltenv: arg.text.optional().describe("The environment of the minions' files."),
    pillarenv: arg.text.optional().describe('The one pillar environment to use.'),
    pillar: arg.mapping.optional().describe("Values to lay over the minions' pillar."),
    pillar_enc: arg.text
      .optional()
      .describe('The renderer, such as `gpg`, with which the minions decrypt those values.'),
    exclude: arg.of('text', 'list').optional().describe('What to leave out, as for `state.sls`.'),
    test: arg.flag.optional().describe("The minions' `test`. In a preview of the orchestration it is always True."),
    queue: arg.flag.optional().describe('Wait for a state run that is under way on a minion.'),
    concurrent: arg.flag.optional().describe('Run even while another state run is under way there.'),
    orchestration_jid: arg.ignored(),
    ...tolerance,
  },
);

type StateArguments = z.output<typeof stateArguments>;

function stateCallOf({ highstate, top, sls, ...given }: StateArguments, test: boolean | undefined): Call {
  const { saltenv, pillarenv, pillar, pillar_enc, queue, concurrent } = given;
  const kwargs = mapping({
    test,
    saltenv,
    pillarenv,
    pillar,
    pillar_enc,
    exclude: given.exclude ?? undefined,
    queue,
    concurrent,
  });
  if (highstate) return { fun: 'state.highstate', args: [], kwargs };
  if (top !== undefined) return { fun: 'state.top', args: [top], kwargs };
  return { fun: 'state.sls', args: [sls.join(',')], kwargs };
}

async function runStates(args: StateArguments, test: boolean | undefined, context: ApplyContext): Promise<Applied> {
  const job = await masterOf(context).runJob(jobOf(args, stateCallOf(args, test), context.state.id));
  const verdict = verdictOnStates(job, args);
  // A minion also previews when its own config, grains or pillar say so.
  const isPending = !verdict.failed && (test ? hasChanges(job) : hasPendingStates(job));
  return isPending ? { ...verdict, fields: { ...verdict.fields, result: null } } : verdict;
}

export const stateStep = defineState({
  doc: `In an orchestration, runs states on minions. Under \`test=True\` they preview them.

A minion fails if a state or its health check fails, or if it does not return. The step fails if more
than \`allow_fail\` minions outside \`fail_minions\` do, if no minion matches, or if the rollout halts
before every minion has started. \`failhard\` halts both the rollout and the orchestration.

In \`changes\`, False stands for a return that never came. A step whose minions only previewed a change
gives None.`,
  examples: [
    `deploy-web:
  salt.state:
    - tgt: 'web*'
    - sls: [nginx, app]
    - batch: 25%`,
  ],
  undoable: 'no',
  args: stateArguments,
  inspect: () => undefined,
  plan: (args) =>
    args.highstate || args.top !== undefined || args.sls.length > 0
      ? { steps: [{ args, changes: {} }], would: '', did: '' }
      : refused('No highstate or sls specified, no execution made'),
  rehearse: ({ args }: { args: StateArguments; changes: Record<never, never> }, context) =>
    runStates(args, true, context),
  apply: ({ args }, context) => runStates(args, args.test, context),
});

const functionArguments = argsInOrder(
  `name tgt ssh tgt_type ret ret_config ret_kwargs expect_minions fail_minions fail_function arg kwarg
  timeout batch subset failhard`,
  {
    name: arg.text.describe('The function, such as `cmd.run`.'),
    ...jobArguments,
    arg: arg.of('list').optional().describe('Its positional arguments, as a list.'),
    kwarg: arg.mapping.default(new Map()).describe('Its keyword arguments.'),
    fail_function: arg.text
      .optional()
      .describe("A function that is called on the master with each minion's return. A false answer fails that minion."),
    ...tolerance,
  },
);

/** As in Salt, text in place of the list is split into words. */
const listOf = (given: Value | undefined): Value[] =>
  typeof given === 'string' ? splitWords(given) : [given ?? []].flat();

export const functionStep = defineState({
  doc: `In an orchestration, calls a function on minions. A minion fails by its exit status, or by returning
False.

The step is judged as one of \`salt.state\` is. Under \`test=True\` it does nothing.`,
  examples: [
    `restart-workers:
  salt.function:
    - name: service.restart
    - tgt: 'role:worker'
    - tgt_type: grain
    - arg: [worker]`,
  ],
  undoable: 'no',
  args: functionArguments,
  inspect: async ({ fail_function: judge }, { state }) =>
    judge === undefined || (await state.findFunction(judge)) !== undefined,
  plan(args, hasJudge) {
    if (!hasJudge) return refused(`The fail_function '${args.fail_function}' is not available on the master`);
    return {
      steps: [{ args, changes: {} }],
      would: `Function ${args.name} would be executed on target ${str(args.tgt)}`,
      did: '',
      warnings: typeof args.arg === 'string' ? ["Please specify 'arg' as a list of arguments."] : [],
    };
  },
  async apply({ args }, context) {
    const { name: fun, fail_function: judge } = args;
    const call = { fun, ...argumentsOf(fun, listOf(args.arg), args.kwarg) };
    const job = await masterOf(context).runJob(jobOf(args, call, context.state.id));
    const rejected = new Set<string>();
    for (const { minion, value } of job.minions) {
      if (judge === undefined || value === undefined) continue;
      if (!isTruthy(await context.functions.call(judge, [value], new Map()))) rejected.add(minion);
    }
    return verdictOnFunction(fun, job, args, rejected);
  },
});
