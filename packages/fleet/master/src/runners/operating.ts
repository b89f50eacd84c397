import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { jidArgument, targetArguments, targetingOf } from './arguments.ts';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('data', 'jobs', 'matcher', 'presence', 'records', 'settings');
const defineDescribing = runnersNeeding('config', 'matcher', 'ownCommand', 'settings');
const defineStored = runnersNeeding('cluster', 'jobs', 'matcher', 'records', 'settings', 'store');

const id = jidArgument.describe("The plan's id.");

const operating = () => import('../operating/index.ts');

/** What the console asks before it acts. These too only read. `runners` names all that there are. */
export const operatingRunners = (runners: () => Iterable<string>): Runners => ({
  'overview.rights': defineRunner({
    doc: 'The runners and wheel functions that the caller may call, and whether the caller may start jobs and make plans.',
    isQuiet: true,
    checksRights: true,
    args: z.object({}),
    run: async (_args, context) => (await operating()).rightsAnswerOf(runners(), context),
  }),

  'overview.job_actions': defineRunner({
    doc: 'What the caller may do to a job, and the plan or orchestration that it belongs to.',
    isQuiet: true,
    args: z.object({ jid: jidArgument }),
    run: async ({ jid }, context) => (await operating()).jobActionsOf(jid, context),
  }),

  'overview.job_words': defineRunner({
    doc: 'The target, function, arguments and options with which `salt` would run a job again.',
    isQuiet: true,
    args: z.object({ jid: jidArgument, undo: arg.flag.default(false).describe('Those that would undo it instead.') }),
    run: async ({ jid, undo }, context) => (await operating()).jobToRepeat(jid, undo, context),
  }),

  'overview.undo': defineRunner({
    doc: "The stages of a rollout's own undo, and the jobs with which people have undone it.",
    isQuiet: true,
    args: z.object({ jid: jidArgument }),
    run: async ({ jid }, context) => (await operating()).undoAnswerOf(jid, context),
  }),

  'overview.trial': defineRunner({
    doc: "Whom a job would go to, and why the master would refuse it as the caller's. Nothing is sent.",
    isQuiet: true,
    args: z.object({
      ...targetArguments,
      fun: arg.text.optional().describe('The function. Without it, only the target is looked at.'),
      words: arg.list(arg.text).default([]).describe('Its arguments, each as on a command line.'),
      options: arg.mapping.optional().describe('Rollout options.'),
    }),
    run: async (args, context) => (await operating()).trialOf(targetingOf(args), args, context),
  }),

  'overview.functions': defineDescribing({
    doc: 'The execution functions that the master knows and the caller may run on some minion, each with a line about it.',
    isQuiet: true,
    args: z.object({}),
    run: async (_args, context) => (await operating()).functionsOf(context),
  }),

  'overview.function': defineDescribing({
    doc: 'What `sys.schema` says of one of them on the master.',
    isQuiet: true,
    args: z.object({ fun: arg.text.describe('The function.') }),
    run: async ({ fun }, context) => (await operating()).functionOf(fun, context),
  }),

  'overview.plans': defineStored({
    doc: 'The plans that `plan.list` shows the caller.',
    isQuiet: true,
    args: z.object({}),
    run: async (_args, context) => (await operating()).planRowsOf(context),
  }),

  'overview.plan': defineStored({
    doc: 'Where a plan stands, and why the caller cannot apply it. It takes the rights of `plan.show` too.',
    isQuiet: true,
    args: z.object({ id }),
    run: async (args, context) => (await operating()).planAnswerOf(args.id, context),
  }),

  'overview.plan_changes': defineStored({
    doc: 'What a plan would change, as text and ten groups at a time. It takes the rights of `plan.show` too.',
    isQuiet: true,
    args: z.object({
      id,
      page: arg.integer
        .refine((page) => page >= 1, 'must be 1 or more')
        .default(1)
        .describe('Which ten.'),
    }),
    run: async (args, context) => (await operating()).planChangesOf(args.id, args.page, context),
  }),

  'overview.runs': defineStored({
    doc: "The newest stored runs of runners and wheel functions: the caller's own, or all with the right to `jobs.list_jobs`.",
    isQuiet: true,
    args: z.object({ before: jidArgument.optional().describe('Only runs older than this one.') }),
    run: async ({ before }, context) => (await operating()).runsOf(before, context),
  }),

  'overview.run': defineStored({
    doc: "A stored run with its steps and the jobs that it has sent. Another user's takes the right to `jobs.lookup_jid`.",
    isQuiet: true,
    args: z.object({ jid: jidArgument }),
    run: async ({ jid }, context) => (await operating()).runOf(jid, context),
  }),
});
