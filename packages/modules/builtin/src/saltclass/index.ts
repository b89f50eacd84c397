import { arg, defineFunction } from '@saltern/kit';
import * as z from 'zod';

export const functions = {
  tree: defineFunction({
    doc: "Which of the minion's classes includes which. A class that was shown before is a bare name.",
    examples: ['salt web1 saltclass.tree'],
    outputter: 'tree',
    run: (_args, context) => context.saltclass({ view: 'tree' }),
  }),
  explain: defineFunction({
    doc:
      "Each of the minion's saltclass values, with the files that it comes from and those that it overrides.\n\n" +
      'Each path has `value`, `from` and `overrides`. `from` names several files for a joined list. Files are in merge order.',
    examples: ['salt web1 saltclass.explain nginx:port'],
    args: z.object({
      key: arg.text.optional().describe('Only the values at or under this path, such as `nginx:tls`.'),
    }),
    outputter: 'tree',
    run: ({ key }, context) => context.saltclass({ view: 'explain', key }),
  }),
};
