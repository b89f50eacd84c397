import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('data');

const minion = arg.text.describe(
  'The minion. The grains that it last sent are used, or only its id if there are none.',
);

export const treeRunners: Runners = {
  'pillar.show_pillar': defineRunner({
    doc: "A minion's pillar, compiled now.",
    examples: ['salt-run pillar.show_pillar web1'],
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      minion: minion.default('*'),
      saltenv: arg.text.optional().describe('The environment that `pillarenv_from_saltenv` follows.'),
      pillarenv: arg.text.optional().describe('The one pillar environment to use.'),
      grains: arg.mapping.describe("Any other keyword is a grain, laid over the minion's."),
    }),
    keywords: 'grains',
    run: ({ minion: id, grains, ...environments }, { data }) =>
      data.render(id, { kind: 'pillar', ...environments }, grains),
  }),

  'pillar.show_top': defineRunner({
    doc: 'The top files of the pillar roots, as they render for a minion.',
    examples: ['salt-run pillar.show_top web1'],
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      minion: minion.default('*'),
      saltenv: arg.text.default('base').describe('The environment that `__env__` stands for.'),
    }),
    run: ({ minion: id, saltenv }, { data }) => data.render(id, { kind: 'pillarTop', saltenv }),
  }),

  'saltclass.tree': defineRunner({
    doc: 'Which class includes which, for one node.',
    examples: ['salt-run saltclass.tree web1'],
    isQuiet: true,
    worksIdle: true,
    outputter: 'tree',
    args: z.object({ minion }),
    run: (args, { data }) => data.render(args.minion, { kind: 'saltclass', view: 'tree' }),
  }),

  'saltclass.explain': defineRunner({
    doc: "For each of a node's values, the files that it comes from and those that it overrides.",
    examples: ['salt-run saltclass.explain web1 nginx:port'],
    isQuiet: true,
    worksIdle: true,
    outputter: 'tree',
    args: z.object({ minion, key: arg.text.optional().describe('Only the values at or under this path.') }),
    run: (args, { data }) => data.render(args.minion, { kind: 'saltclass', view: 'explain', key: args.key }),
  }),
};
