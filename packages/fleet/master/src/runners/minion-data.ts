import { arg } from '@saltern/arguments';
import { TimeLimit } from '@saltern/targeting';
import type { Value } from '@saltern/values';
import * as z from 'zod';
import { blacklistOf, requesterOf } from '../access/principal.ts';
import { actorOf } from '../audit/deed.ts';
import { runWholeJob } from '../orchestration/whole-job.ts';
import { sealFor } from '../sealing.ts';
import { targetArgument, targetArguments, targetingOf, targetType } from './arguments.ts';
import { type RunnerContext, type RunnerDefinition, type Runners, runnersNeeding } from './define.ts';

const NEEDS = ['data', 'keys', 'matcher', 'mine'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

function byMinion(doc: string, read: (minion: string, context: Context) => Value | Promise<Value>): RunnerDefinition {
  return defineRunner({
    doc,
    worksIdle: true,
    args: z.object(targetArguments),
    async run(args, context) {
      const { minions } = await context.matcher.search(targetingOf(args));
      async function* values(): AsyncGenerator<[string, Value]> {
        for (const minion of minions) yield [minion, await read(minion, context)];
      }
      return context.gather(values());
    },
  });
}

type Action = (minion: string, context: Context) => Promise<void>;

const clearMine: Action = (minion, { mine }) => mine.change(minion, { remove: 'all', store: [] });
const recompile: Action = (minion, { data }) => data.recompile(minion);

function forEach(doc: string, ...actions: Action[]): RunnerDefinition {
  return defineRunner({
    doc,
    worksIdle: true,
    args: z.object({ tgt: targetArgument.describe('The minions.'), tgt_type: targetType }),
    async run(args, context) {
      const { minions } = await context.matcher.search(targetingOf(args));
      await Promise.all(minions.flatMap((minion) => actions.map((act) => act(minion, context))));
      return true;
    },
  });
}

export const minionDataRunners: Runners = {
  'cache.grains': {
    ...byMinion('The grains that each minion last sent.', (minion, { data }) => data.grainsOf(minion)),
    examples: ['salt-run cache.grains web1'],
  },
  'cache.pillar': {
    ...byMinion('The pillar that was last compiled for each minion.', (minion, { data }) => data.pillarOf(minion)),
    examples: ['salt-run cache.pillar web1'],
    isQuiet: true,
  },
  'cache.mine': byMinion('What each minion has in the mine.', (minion, { mine }) => mine.of(minion)),

  'cache.clear_mine': {
    ...forEach("Removes minions' entries from the mine.", clearMine),
    examples: ["salt-run cache.clear_mine 'web*'"],
  },
  'cache.clear_pillar': forEach("Replaces minions' kept pillar by one that is compiled now.", recompile),
  'cache.clear_all': forEach(
    'Both of those. Grains stay, as the master always has the current ones.',
    clearMine,
    recompile,
  ),

  'cache.clear_mine_func': defineRunner({
    doc: 'Removes the entry of one name from the mine.',
    worksIdle: true,
    args: z.object({
      tgt: targetArgument.describe('The minions.'),
      tgt_type: targetType,
      clear_mine_func_flag: arg.text.describe('The name in the mine.'),
    }),
    async run(args, { matcher, mine }) {
      for (const minion of (await matcher.search(targetingOf(args))).minions)
        await mine.change(minion, { remove: [args.clear_mine_func_flag], store: [] });
      return true;
    },
  }),

  'cache.clear_grains': runnersNeeding(
    'jobs',
    'settings',
  )({
    doc: "Replaces minions' kept grains by those that they collect now. False if one of them has not answered.",
    args: z.object({ tgt: targetArgument.describe('The minions.'), tgt_type: targetType }),
    async run(args, { jobs, settings, user, requester }) {
      const calls = [{ fun: 'saltutil.refresh_grains', args: [], kwargs: new Map() }];
      const request = { ...targetingOf(args), calls, compound: false, user };
      const { minions } = await runWholeJob(jobs, request, {
        ...requesterOf(user, blacklistOf(settings)),
        actor: actorOf(requester),
      });
      return minions.every(({ failed }) => !failed);
    },
  }),

  'match.compound_matches': defineRunner({
    doc: "Under `res`, the minion's id if a compound target takes it in, and else false. Pillar is matched by whole values.",
    worksIdle: true,
    args: z.object({ expr: arg.text.describe('The target.'), minion_id: arg.text.describe('An accepted minion.') }),
    run({ expr, minion_id: minion }, { keys, matcher }) {
      const targeting = { target: expr, targetType: 'compound', exactPillar: true, timeLimit: new TimeLimit() };
      return {
        res: keys.acceptedKeyOf(minion) !== undefined && matcher.includes(targeting, minion) === true && minion,
      };
    },
  }),

  'mine.get': defineRunner({
    doc: 'What the targeted minions have in the mine under a name.',
    examples: ["salt-run mine.get 'web*' network.ip_addrs"],
    worksIdle: true,
    args: z.object({
      tgt: targetArgument.describe('The minions.'),
      fun: arg.text.describe('The name in the mine.'),
      tgt_type: targetType,
    }),
    run: async ({ tgt, fun, tgt_type }, { mine }) =>
      (await mine.read({ target: tgt, type: tgt_type, names: [fun] })).entries.get(fun) ?? {},
  }),

  'secret.seal': defineRunner({
    doc: 'A token that only this minion can open, when a state runs.',
    examples: ["salt-run secret.seal db1 'correct horse'"],
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      minion: arg.text.describe('An accepted minion.'),
      value: arg.text.describe('The secret, taken as typed.'),
    }),
    run: ({ minion, value }, { keys }) => sealFor(minion, keys.acceptedKeyOf(minion), value),
  }),
};
