import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { jidArgument, targetArguments, targetingOf } from './arguments.ts';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('data', 'keys', 'matcher', 'presence', 'records', 'settings', 'store');

const views = () => import('../overview/index.ts');

const minion = arg.text.describe("The minion's id.");

export const fleetViewRunners: Runners = {
  'overview.week': defineRunner({
    doc: 'For each of the last seven days in UTC, how many state runs there were, changed something, and failed.',
    isQuiet: true,
    worksIdle: true,
    args: z.object({}),
    run: async (_args, context) => (await views()).weekOf(context),
  }),

  'overview.drift': defineRunner({
    doc: 'The drifted states with how many minions have each, and the drifted minions.',
    isQuiet: true,
    args: z.object({ state: arg.text.optional().describe('Only the minions with the state of this `key`.') }),
    run: async ({ state }, context) => (await views()).driftOf(state, context),
  }),

  'overview.minion_drift': defineRunner({
    doc: "A minion's drifted states, with their changes for a caller to whom `drift.list` would show them.",
    isQuiet: true,
    worksIdle: true,
    args: z.object({ minion }),
    run: async (args, context) => (await views()).minionDriftOf(args.minion, context),
  }),

  'overview.history': defineRunner({
    doc: "A minion's newest jobs, each with how it ended there.",
    isQuiet: true,
    worksIdle: true,
    args: z.object({ minion, before: jidArgument.optional().describe('Only jobs older than this one.') }),
    run: async (args, context) => (await views()).historyOf(args.minion, args.before, context),
  }),

  'overview.pillar': defineRunner({
    doc: "The keys of a minion's pillar, compiled now, each with the sources that set it and those that it overrides.",
    examples: ['salt-run overview.pillar web1 reveal=True'],
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      minion,
      reveal: arg.flag
        .default(false)
        .describe('Also the values. That takes the right to `pillar.items` on the minion, or to `pillar.show_pillar`.'),
    }),
    run: async (args, context) => (await views()).pillarOf(args.minion, args.reveal, context),
  }),

  'inventory.packages': defineRunner({
    doc: `Which minions have a package, by their last reports, whether or not they are connected.

The answer groups them as \`below\` and \`not_below\` (or \`installed\`, without a version), \`not_installed\`
and \`unknown\`. One older version is enough for \`below\`, as among several kernels. Versions are compared
in each host's own order, dpkg's or rpm's, and the epoch counts only if you write one. Half-installed
packages count.

A minion reports whenever its package database has changed, also by hand: see \`package_report_interval\`.
It is \`unknown\` until its first report or while it fails to list its packages. So is a Salt minion, one
of release 0.1, one that uses none of apt, dnf and zypper, and one that keeps rpm's database in an
unusual place.`,
    examples: ['salt-run inventory.packages openssl below=3.0.14', "salt-run inventory.packages nginx tgt='web*'"],
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      name: arg.text
        .pipe(z.string().regex(/^\w[\w.+:-]*$/, "must be one package's whole name"))
        .describe('The package.'),
      below: z
        .string("must be text, as a number may have lost a digit: write below=1.10, or '1.10' in YAML")
        .regex(/^\d[\w.+:~^-]{0,200}$/, 'must be a version, such as 3.0.14')
        .optional()
        .describe("A version, which each minion's own is compared with as `pkg.installed` would."),
      ...targetArguments,
    }),
    async run(args, context) {
      const { minions } = await context.matcher.search(targetingOf(args));
      return (await import('../inventory/search.ts')).searchPackages(minions, args, context);
    },
  }),
};
