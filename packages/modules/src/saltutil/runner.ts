import { UserError } from '@saltern/data';
import { arg, defineFunction } from '@saltern/engine';
import * as z from 'zod';

export const runner = defineFunction({
  doc: "Calls one of the master's runners from a pillar file, such as `mine.get`.",
  args: z.object({
    name: arg.text.describe('The runner.'),
    arg: arg.list(arg.value).default([]).describe('Its positional arguments.'),
    kwarg: arg.mapping.default(new Map()).describe('Its keyword arguments.'),
    kwargs: arg.mapping.describe('Any other keyword is one of those too.'),
  }),
  keywords: 'kwargs',
  run({ name, arg: args, kwarg, kwargs }, context) {
    if (!context.runner) throw new UserError('Only a file that the master renders can call a runner');
    return context.runner(name, args, new Map([...kwarg, ...kwargs]));
  },
});
