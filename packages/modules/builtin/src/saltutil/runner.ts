import { arg, defineFunction } from '@saltern/kit';
import { mapping, str, UserError } from '@saltern/values';
import * as z from 'zod';

const kwargs = arg.mapping.describe('Any other keyword is one of its keyword arguments.');

export const runner = defineFunction({
  doc: "Calls one of the master's runners, such as `mine.get`, from a pillar file, an orchestration or a reactor file.",
  args: z.object({
    name: arg.text.describe('The runner.'),
    arg: arg.list(arg.value).default([]).describe('Its positional arguments.'),
    kwarg: arg.mapping.default(new Map()).describe('Its keyword arguments.'),
    full_return: arg.flag.default(false).describe('Return a mapping, with the result under `return`.'),
    saltenv: arg.text.optional().describe('Passed on to it.'),
    jid: arg.ignored(),
    kwargs,
  }),
  keywords: 'kwargs',
  async run({ name, arg: args, kwarg, full_return, saltenv, kwargs }, context) {
    if (!context.runner) throw new UserError('Only a file that the master renders can call a runner');
    const value = await context.runner(name, args, new Map([...mapping({ saltenv }), ...kwarg, ...kwargs]));
    return full_return ? mapping({ fun: `runner.${name}`, return: value, success: true }) : value;
  },
});

export const wheel = defineFunction({
  doc: 'Calls a wheel function, such as `key.list_all`, from an orchestration. Its result is under `return`.',
  args: z.object({
    name: arg.text.describe('The function.'),
    args: z.array(arg.value).meta({ type: 'list' }).describe('Its positional arguments.'),
    kwargs,
  }),
  rest: 'args',
  keywords: 'kwargs',
  async run({ name: fun, ...given }, context) {
    const { masterOf } = await import('@saltern/orchestration');
    const { value, success, jid } = await masterOf(context).call('wheel', { fun, ...given });
    if (!success) throw new UserError(str(value));
    const fun_args = given.kwargs.size > 0 ? [...given.args, given.kwargs] : given.args;
    return mapping({ fun: `wheel.${fun}`, fun_args, jid, return: value, success });
  },
});
