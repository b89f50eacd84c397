import { type Context, defineFunction, perform, type Step } from '@saltern/kit';
import { change, choiceArgs, displayGroup, groupNamed, installArgs, nameArgs, register, toolOf } from './groups.ts';

const inspect = async ({ name }: { name: string }, context: Context) => (await groupNamed(context, name)).group;

const said = async (context: Context, stepBy: (tool: string) => Step): Promise<string> =>
  (await perform(context, [stepBy(toolOf(context.host.commands))])).trimEnd();

export const functions = {
  display: defineFunction({
    doc: "Returns the tool's own listing of a group, or empty text.",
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
    args: choiceArgs,
    run: async (args, context) => (await inspect(args, context))?.current === args.path,
  }),
  install: defineFunction({
    doc: 'Registers a program, and returns what the tool said.',
    args: installArgs,
    run: (args, context) => said(context, (tool) => register(tool, args)),
  }),
  remove: defineFunction({
    doc: 'Takes a program out of a group, and returns what the tool said.',
    args: choiceArgs,
    run: (args, context) => said(context, (tool) => change(tool, 'remove', args.name, args.path)),
  }),
  set: defineFunction({
    doc: 'Chooses a program, and returns what the tool said.',
    args: choiceArgs,
    run: (args, context) => said(context, (tool) => change(tool, 'set', args.name, args.path)),
  }),
  auto: defineFunction({
    doc: 'Lets the priorities choose, and returns what the tool said.',
    args: nameArgs,
    run: (args, context) => said(context, (tool) => change(tool, 'auto', args.name)),
  }),
};
