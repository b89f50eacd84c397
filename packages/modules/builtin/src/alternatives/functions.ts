import { type Context, defineFunction, perform, type Step } from '@saltern/kit';
import type * as z from 'zod';
import { change, choiceArgs, displayGroup, groupNamed, installArgs, nameArgs, register, toolOf } from './groups.ts';

const inspect = async ({ name }: { name: string }, context: Context) => (await groupNamed(context, name)).group;

type StepBy<Schema> = (tool: string, args: z.output<Schema>) => Step;

const changing = <Schema extends z.ZodObject>(does: string, args: Schema, stepBy: StepBy<Schema>) =>
  defineFunction({
    doc: `${does}, and returns what the tool said.`,
    args,
    run: async (given, context) => (await perform(context, [stepBy(toolOf(context.host.commands), given)])).trimEnd(),
  });

export const functions = {
  display: defineFunction({
    doc: "Returns the tool's own listing of a group, or empty text.",
    examples: ["salt '*' alternatives.display editor"],
    args: nameArgs,
    run: async (args, { host }) => (await displayGroup(host.commands, args.name)) ?? '',
  }),
  show_current: defineFunction({
    doc: 'Returns the program that is chosen, or False.',
    examples: ["salt '*' alternatives.show_current editor"],
    args: nameArgs,
    run: async (args, context) => (await inspect(args, context))?.current ?? false,
  }),
  show_link: defineFunction({
    doc: "Returns the group's link, or False.",
    args: nameArgs,
    async run(args, context) {
      const group = await inspect(args, context);
      if (group === undefined || group.link) return group?.link ?? false;
      // Red Hat's tool keeps the link on the second line of its own record.
      return context.host.files.read(`/var/lib/alternatives/${args.name}`)?.toString().split('\n')[1] ?? false;
    },
  }),
  check_exists: defineFunction({
    doc: 'Returns whether a program is registered in a group.',
    args: choiceArgs,
    run: async (args, context) => (await inspect(args, context))?.priorities.has(args.path) ?? false,
  }),
  check_installed: defineFunction({
    doc: 'Returns whether a program is the chosen one.',
    examples: ["salt '*' alternatives.check_installed editor /usr/bin/vim.basic"],
    args: choiceArgs,
    run: async (args, context) => (await inspect(args, context))?.current === args.path,
  }),
  install: {
    ...changing('Registers a program', installArgs, register),
    examples: ['salt web1 alternatives.install editor /usr/bin/editor /opt/bin/hx 60'],
  },
  remove: changing('Takes a program out of a group', choiceArgs, (tool, { name, path }) =>
    change(tool, 'remove', name, path),
  ),
  set: {
    ...changing('Chooses a program', choiceArgs, (tool, { name, path }) => change(tool, 'set', name, path)),
    examples: ['salt web1 alternatives.set editor /usr/bin/vim.basic'],
  },
  auto: {
    ...changing('Lets the priorities choose', nameArgs, (tool, { name }) => change(tool, 'auto', name)),
    examples: ['salt web1 alternatives.auto editor'],
  },
};
