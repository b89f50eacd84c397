import { arg } from '@saltern/arguments';
import type { Call, JobRequest, Targeting } from '@saltern/client';
import { returnerNames, splitArguments } from '@saltern/jobs';
import { SYNCED_KINDS } from '@saltern/registry';
import { type LooseRecord, type Mapping, mapping, type Value } from '@saltern/values';
import * as z from 'zod';
import { blacklistOf, requesterOf } from '../access/principal.ts';
import { actorOf } from '../audit/deed.ts';
import { callOnMaster } from '../orchestration/launch.ts';
import { runWholeJob } from '../orchestration/whole-job.ts';
import { ORCHESTRATION_ENTRY } from '../runs/causes.ts';
import { jidArgument, targetArgument, targetingOf, targetType } from './arguments.ts';
import { type RunnerContext, type RunnerDefinition, RunnerResult, type Runners, runnersNeeding } from './define.ts';

const NEEDS = ['config', 'jobs', 'ownCommand', 'settings'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

const mods = arg.list(arg.text).describe('The SLS files, by name or glob, as a list or separated by commas.');
const saltenv = arg.text.default('base').describe('The environment whose files are used.');
const test = arg.flag.optional().describe('Only tell what would change.');
const queue = arg.flag.optional().describe('Orchestrations never block each other, so there is no need to wait.');
const pillar = arg.mapping.optional().describe("Values to lay over the master's own pillar, for the files' templates.");
const pillarenv = arg.text.optional().describe('The one pillar environment to use.');
const pillar_enc = arg.text.optional().describe('The renderer, such as `gpg`, that decrypts the values of `pillar`.');

const callOf = (fun: string, kwargs: LooseRecord, more: Mapping = new Map()): Call => ({
  fun,
  args: [],
  kwargs: new Map([...more, ...mapping(kwargs)]),
});

/** The results of states under the master's id, and whether all went well. */
async function runStates(call: Call, context: Context): Promise<{ data: Mapping; retcode: number }> {
  const kwargs = new Map(call.kwargs).set('concurrent', true);
  const { id, value, retcode } = await callOnMaster({ ...call, kwargs }, context);
  return { data: new Map([[id, value]]), retcode: Math.min(retcode, 1) };
}

async function runBareStates(call: Call, context: Context): Promise<RunnerResult> {
  const { data, retcode } = await runStates(call, context);
  return new RunnerResult(data, { retcode });
}

const orchestrate = defineRunner({
  doc: `Runs SLS files on the master. Their \`salt.*\` states drive minions, runners and keys.

The result is \`{data: {MASTER_ID: STEPS}, outputter, retcode}\`. Any other state, and any function that a
template calls, acts on the master's own machine, with its grains and the pillar of its \`id\`.

Each orchestration has a process, and is stored as a job whose one minion is the master.
\`jobs.list_jobs\` with \`search_metadata="{orchestration_jid: 'JID'}"\` lists the jobs that it sent. Its
arguments, \`pillar\` included, and its steps' results reach whoever may read events or jobs.`,
  isRecorded: true,
  outputter: 'highstate',
  args: z.object({
    mods,
    saltenv,
    test,
    exclude: arg.of('text', 'list').optional().describe('What to leave out, as for `state.sls`.'),
    pillar,
    pillarenv,
    pillar_enc,
    orchestration_jid: arg.ignored(),
    failhard: arg.flag.optional().describe('End the run at its first failed step.'),
  }),
  async run(args, context) {
    const { data, retcode } = await runStates(callOf('state.sls', args), context);
    return new RunnerResult({ data, outputter: 'highstate', retcode }, { retcode });
  },
});

const single = defineRunner({
  doc: 'Runs one state on the master, as an orchestration would.',
  isRecorded: true,
  outputter: 'highstate',
  args: z.object({
    fun: arg.text.describe('The state function, such as `salt.state`.'),
    name: arg.text.describe("The state's name."),
    test,
    queue,
    pillar,
    kwargs: arg.mapping.describe('The other arguments of the state.'),
  }),
  keywords: 'kwargs',
  run: ({ kwargs, ...args }, context) => runBareStates(callOf('state.single', args, kwargs), context),
});

const high = defineRunner({
  doc: 'Runs high data on the master, as an orchestration would.',
  isRecorded: true,
  outputter: 'highstate',
  args: z.object({ data: arg.mapping.describe('The declarations, by ID.'), test, queue, pillar }),
  run: (args, context) => runBareStates(callOf('state.high', args), context),
});

const showSls = defineRunner({
  doc: "The high data of an orchestration's files, rendered on the master.",
  args: z.object({ mods, saltenv, test, queue, pillar, pillarenv, pillar_enc }),
  async run(args, context) {
    const { id, value, retcode } = await callOnMaster(callOf('state.show_sls', args), context);
    return new RunnerResult(new Map([[id, value]]), { retcode: Math.min(retcode, 1) });
  },
});

const step = z.object({
  jid: jidArgument.describe("The orchestration's id."),
  state_id: arg.text.optional().describe('The ID of a step; else the next one.'),
});

const steering = (fun: string, doc: string, args: z.ZodObject = step): RunnerDefinition =>
  defineRunner({
    doc,
    args,
    run: async (given, context) =>
      (await callOnMaster(callOf(fun, given as LooseRecord), context, { isUrgent: true })).value,
  });

const syncing = (kind: string, what: string): RunnerDefinition =>
  defineRunner({
    doc: `Fetches ${what} from the file roots for the master's own use.`,
    worksIdle: true,
    args: z.object({
      saltenv: arg.list(arg.text).default(['base']).describe('The environments to take the files from.'),
      extmod_whitelist: arg.of('text', 'list of texts', 'mapping').optional().describe('Only these modules.'),
      extmod_blacklist: arg.of('text', 'list of texts', 'mapping').optional().describe('Not these modules.'),
    }),
    run: async (args, context) =>
      (await callOnMaster(callOf(`saltutil.sync_${kind}`, { ...args, refresh: false }), context)).value,
  });

const anyFunction = arg.text.describe('The execution function.');

/** Gives each minion's return, and False for one that never came. */
async function callOnMinions(
  call: Call,
  targeting: Targeting & Pick<JobRequest, 'returners'>,
  { jobs, settings, user, requester, jid, gather }: RunnerContext<'jobs' | 'settings'>,
  timeoutSeconds?: number,
): Promise<Value> {
  const metadata = mapping({ [ORCHESTRATION_ENTRY]: jid });
  const request = { ...targeting, calls: [call], compound: false, user, timeoutSeconds, metadata };
  const { minions } = await runWholeJob(jobs, request, {
    ...requesterOf(user, blacklistOf(settings)),
    actor: actorOf(requester),
  });
  function* returns(): Generator<[string, Value]> {
    for (const { minion, value = false } of minions) yield [minion, value];
  }
  return gather(returns());
}

export const orchestrationRunners: Runners = {
  'state.orchestrate': {
    ...orchestrate,
    examples: ["salt-run state.orchestrate orch.deploy pillar='{version: v7}' test=True"],
  },
  'state.orch': orchestrate,
  'state.sls': orchestrate,
  'state.orchestrate_single': single,
  'state.single': single,
  'state.orchestrate_high': high,
  'state.high': high,
  'state.orchestrate_show_sls': showSls,
  'state.orch_show_sls': showSls,

  'state.pause': steering(
    'state.pause',
    'Makes an orchestration wait before a step.',
    step.extend({ duration: arg.number.optional().describe('Go on by itself after this many seconds.') }),
  ),
  'state.resume': steering('state.resume', 'Lets an orchestration that was paused go on.'),
  'state.soft_kill': steering('state.soft_kill', 'Ends an orchestration before a step.'),

  'saltutil.sync_all': syncing('all', 'all code of your own'),
  ...Object.fromEntries(SYNCED_KINDS.map((kind) => [`saltutil.sync_${kind}`, syncing(kind, `\`_${kind}/\``)])),

  'salt.cmd': defineRunner({
    doc: "Calls an execution function on the master's own machine.",
    examples: ['salt-run salt.cmd disk.usage'],
    args: z.object({
      fun: anyFunction,
      args: z.array(arg.value).meta({ type: 'list' }).describe('Its positional arguments.'),
      with_pillar: arg.flag.optional().describe("It always has the master's own pillar."),
      kwargs: arg.mapping.describe('Its keyword arguments.'),
    }),
    rest: 'args',
    keywords: 'kwargs',
    async run({ fun, args, kwargs }, context) {
      const { value, retcode } = await callOnMaster({ fun, args, kwargs }, context);
      return new RunnerResult(value, { retcode: Math.min(retcode, 1) });
    },
  }),

  'salt.execute': defineRunner({
    doc: 'Calls a function on minions, and gives their returns. False stands for a return that never came.',
    examples: ["salt-run salt.execute 'web*' test.ping"],
    args: z.object({
      tgt: targetArgument.describe('The minions.'),
      fun: anyFunction,
      arg: arg.list(arg.value).default([]).describe('Its positional arguments.'),
      timeout: arg.number.optional().describe('How long a minion may take to accept the job.'),
      tgt_type: targetType,
      ret: arg.list(arg.text).optional().describe('The returners that each minion hands its result to.'),
      jid: arg.ignored(''),
      kwarg: arg.mapping.default(new Map()).describe('Its keyword arguments.'),
    }),
    run(given, context) {
      const { args, kwargs } = splitArguments(given.arg);
      const call = { fun: given.fun, args, kwargs: new Map([...kwargs, ...given.kwarg]) };
      return callOnMinions(
        call,
        { ...targetingOf(given), returners: returnerNames(given.ret) },
        context,
        given.timeout,
      );
    },
  }),

  'mine.update': defineRunner({
    doc: 'Has minions send their mine functions again, and gives their returns.',
    args: z.object({
      tgt: targetArgument.describe('The minions.'),
      tgt_type: targetType,
      clear: arg.flag.optional().describe('Removes their other entries.'),
      mine_functions: arg.mapping.optional().describe('The functions to send, in place of the configured ones.'),
    }),
    run: ({ clear, mine_functions, ...target }, context) =>
      callOnMinions(callOf('mine.update', { clear, mine_functions }), targetingOf(target), context),
  }),
};
