import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { jidArgument } from './arguments.ts';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('data', 'matcher', 'presence', 'records', 'settings');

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
});
