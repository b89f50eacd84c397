import { arg } from '@saltern/arguments';
import type { Totals } from '@saltern/overview';
import * as z from 'zod';
import { jobOfRow } from '../jobs/records.ts';
import { jidArgument, targetArguments, targetingOf } from './arguments.ts';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('data', 'jobs', 'keys', 'matcher', 'presence', 'records', 'settings', 'store');

const MOST_ROWS = 200;
const MOST_COLUMNS = 20;

const views = () => import('../overview/index.ts');

const minion = arg.text.describe("The minion's id.");
const minions = arg
  .list(arg.text)
  .refine((ids) => ids.length <= MOST_ROWS, `must name at most ${MOST_ROWS} minions`)
  .describe(`The minions' ids, at most ${MOST_ROWS}.`);

/** What the web console shows. They only read, so `overview.*` is the permission to look and not touch. */
export const overviewRunners: Runners = {
  'overview.totals': defineRunner({
    doc: 'How many keys are pending, and how many rollouts are under way.',
    isQuiet: true,
    args: z.object({}),
    async run(_args, context): Promise<Totals> {
      const pending = context.keys.entries().filter(({ status }) => status === 'pending');
      const rollouts = (await context.records.unfinished()).filter((row) => jobOfRow(row).plan.batched);
      return { pending_keys: pending.length, rollouts: rollouts.length };
    },
  }),

  'overview.fleet': defineRunner({
    doc: "A target's minions, with the places in that list of those that are down, have failed, are overdue or have drifted.",
    isQuiet: true,
    args: z.object({
      ...targetArguments,
      day: arg.text.optional().describe('Also of those that ran states on this day in UTC, such as `20260307`.'),
    }),
    run: async (args, context) => (await views()).fleetOf(targetingOf(args), args.day, context),
  }),

  'overview.minions': defineRunner({
    doc: 'For each of some minions, a few grains as text and its last state run.',
    isQuiet: true,
    args: z.object({
      minions,
      grains: arg
        .list(arg.text)
        .refine((paths) => paths.length <= MOST_COLUMNS, `must name at most ${MOST_COLUMNS} grains`)
        .default([])
        .describe('The paths of the grains.'),
    }),
    run: async (args, context) => (await views()).minionRowsOf(args.minions, args.grains, context),
  }),

  'overview.minion': defineRunner({
    doc: "A minion's presence, fingerprint, grains and last state run. If its master died, the time when it was last seen may be five minutes early.",
    isQuiet: true,
    args: z.object({ minion }),
    run: async (args, context) => (await views()).minionOf(args.minion, context),
  }),

  'overview.keys': defineRunner({
    doc: 'The fingerprints of the keys in one state, and how many keys each state has.',
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      status: z
        .enum(['pending', 'denied', 'rejected', 'accepted'], 'must be pending, denied, rejected or accepted')
        .default('pending')
        .describe('Which keys.'),
    }),
    run: async ({ status }, context) => (await views()).keysOf(status, context),
  }),

  'overview.jobs': defineRunner({
    doc: 'The newest jobs, each with how many of its minions are in each condition. One call searches at most 2,000 jobs.',
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      count: arg.integer
        .refine((count) => count >= 1 && count <= MOST_ROWS, `must be from 1 to ${MOST_ROWS}`)
        .default(50)
        .describe('How many.'),
      before: jidArgument.optional().describe('Only jobs older than this one.'),
      function: arg.text.optional().describe('Only jobs whose function fits this pattern.'),
      search: arg.text.optional().describe('Only jobs with this text, in any case, in their id, call, target or user.'),
      only: z
        .enum(['rollouts', 'failed'], 'must be rollouts or failed')
        .optional()
        .describe('Only jobs in batches, or only those with a failed minion.'),
    }),
    run: async (filter, context) => (await views()).jobsOf(filter, context),
  }),

  'overview.rollouts': defineRunner({
    doc: 'As `overview.jobs`, the rollouts that are under way, however old.',
    isQuiet: true,
    worksIdle: true,
    args: z.object({}),
    run: async (_args, context) => ({ jobs: await (await views()).activeRolloutsOf(context) }),
  }),

  'overview.job': defineRunner({
    doc: 'A job with the condition of each minion, and the order in which they start.',
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      jid: jidArgument,
      names: arg.flag.default(true).describe("Also the minions' ids, which never change."),
    }),
    run: async ({ jid, names }, context) => (await views()).jobOf(jid, names, context),
  }),

  'overview.attempts': defineRunner({
    doc: 'The ids of a rollout and of its retries, oldest first, from any of them.',
    isQuiet: true,
    worksIdle: true,
    args: z.object({ jid: jidArgument }),
    run: async ({ jid }, { records }) => (await views()).attemptsOf(jid, records),
  }),

  'overview.returns': defineRunner({
    doc: "A line about each of some minions' returns of a job.",
    isQuiet: true,
    worksIdle: true,
    args: z.object({ jid: jidArgument, minions }),
    run: async (args, context) => (await views()).returnRowsOf(args.jid, args.minions, context),
  }),

  'overview.return': defineRunner({
    doc: "One minion's return of a job as text, with failed states first. It is cut at about a million characters.",
    isQuiet: true,
    worksIdle: true,
    args: z.object({ jid: jidArgument, minion }),
    run: async (args, context) => (await views()).returnAnswerOf(args.jid, args.minion, context),
  }),
};
