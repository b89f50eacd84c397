import { arg, defineFunction, defineState, type Plan, type ReadContext, type Step, settled } from '@saltern/kit';
import * as z from 'zod';
import { type AlternativeGroup, changeGroup, displayGroup, type Follower, readGroup } from './groups.ts';

const name = arg.text.describe('The name of the group, such as `editor`.');
const path = arg.text.describe('The program that stands for the name.');
const nameArgs = z.object({ name });
const choiceArgs = z.object({ name, path });
const installArgs = z.object({
  name,
  link: arg.text.describe('The symbolic link through which it is called, such as /usr/bin/editor.'),
  path,
  priority: arg.integer.describe('In automatic mode, the program with the highest one is chosen.'),
});

type Choice = z.output<typeof choiceArgs>;

const inspect = (args: { name: string }, { host }: ReadContext): Promise<AlternativeGroup | undefined> =>
  readGroup(host.commands, args.name);

export const functions = {
  display: defineFunction({
    doc: "Returns the tool's own listing of a group, or empty text.",
    args: nameArgs,
    run: async (args, { host }) => (await displayGroup(host.commands, args.name)) ?? '',
  }),
  show_current: defineFunction({
    doc: 'Returns the program that is chosen, or False.',
    args: nameArgs,
    run: async (args, context) => (await inspect(args, context))?.current ?? false,
  }),
  show_link: defineFunction({
    doc: "Returns the group's link, or False.",
    args: nameArgs,
    async run(args, context) {
      const group = await inspect(args, context);
      // Red Hat's tool keeps the link on the second line of its own record.
      return (
        (group &&
          (group.link ?? context.host.files.read(`/var/lib/alternatives/${args.name}`)?.toString().split('\n')[1])) ??
        false
      );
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
    run: (args, { host }) => changeGroup(host.commands, 'install', [args.link, args.name, args.path], args.priority),
  }),
  remove: defineFunction({
    doc: 'Takes a program out of a group, and returns what the tool said.',
    args: choiceArgs,
    run: (args, { host }) => changeGroup(host.commands, 'remove', [args.name, args.path]),
  }),
  set: defineFunction({
    doc: 'Chooses a program, and returns what the tool said.',
    args: choiceArgs,
    run: (args, { host }) => changeGroup(host.commands, 'set', [args.name, args.path]),
  }),
  auto: defineFunction({
    doc: 'Lets the priorities choose, and returns what the tool said.',
    args: nameArgs,
    run: (args, { host }) => changeGroup(host.commands, 'auto', [args.name]),
  }),
};

export const states = {
  install: defineState({
    doc: 'Ensures that a program is registered in a group, with this link and priority.',
    args: installArgs,
    inspect,
    plan(args, group): Plan<Step & { args: typeof args; followers: readonly Follower[] }> {
      const isRegistered =
        group?.priorities.get(args.path) === args.priority && (group.link ?? args.link) === args.link;
      const registered = settled(`Alternative ${args.path} for ${args.name} is already registered`);
      if (isRegistered) return registered;
      // To register a program again drops each follower that is not named again.
      const followers = group?.followers.get(args.path) ?? [];
      if (followers.some(({ link }) => link === undefined)) {
        return {
          ...registered,
          warnings: ['Its priority was left as it is, since a change would drop its followers.'],
        };
      }
      return {
        steps: [{ args, followers, changes: { ...args }, preview: {} }],
        would: `Alternative will be set for ${args.name} to ${args.path} with priority ${args.priority}`,
        did: `Alternative for ${args.name} set to path ${args.path} with priority ${args.priority}`,
      };
    },
    async apply({ args, followers }, context) {
      await changeGroup(context.host.commands, 'install', [args.link, args.name, args.path], args.priority, followers);
      if ((await inspect(args, context))?.current === args.path) return {};
      return {
        comment: `Alternative ${args.path} for ${args.name} registered with priority ${args.priority} and not set to default`,
      };
    },
  }),
  remove: defineState({
    doc: 'Ensures that a program is not registered in a group.',
    args: choiceArgs,
    inspect,
    plan(args, group): Plan<Step & Choice> {
      const subject = `Alternative for ${args.name}`;
      if (group?.priorities.has(args.path))
        return { steps: [args], would: `${subject} will be removed`, did: `${subject} removed` };
      return settled(
        group?.current ? `${subject} is set to it's default path ${group.current}` : `${subject} doesn't exist`,
      );
    },
    async apply(choice, context) {
      await changeGroup(context.host.commands, 'remove', [choice.name, choice.path]);
      const current = (await inspect(choice, context))?.current;
      if (current === undefined) return { changes: { removed: choice.path } };
      return {
        changes: { path: current },
        comment: `Alternative for ${choice.name} removed. Falling back to path ${current}`,
      };
    },
  }),
  set: defineState({
    doc: 'Ensures that a program is the chosen one.',
    args: choiceArgs,
    inspect,
    plan(args, group): Plan<Step & Choice> {
      const subject = `Alternative for ${args.name}`;
      if (group?.current === args.path) return settled(`${subject} already set to ${args.path}`);
      return {
        steps: [{ ...args, changes: { path: args.path }, preview: {} }],
        would: `${subject} will be set to path ${args.path}`,
        did: `${subject} set to path ${args.path}`,
        unmet: group?.priorities.has(args.path) ? undefined : `Alternative ${args.path} for ${args.name} doesn't exist`,
      };
    },
    apply: async (choice, { host }) => void (await changeGroup(host.commands, 'set', [choice.name, choice.path])),
  }),
  auto: defineState({
    doc: 'Ensures that the priorities choose the program.',
    args: nameArgs,
    inspect,
    plan(args, group): Plan<Step & { name: string }> {
      if (group?.auto) return settled(`${args.name} already in auto mode`);
      const unmet = group ? undefined : `Alternative for ${args.name} doesn't exist`;
      return { steps: [args], would: `${args.name} will be put in auto mode`, did: '', unmet };
    },
    apply: async (step, { host }) => ({ changes: { result: await changeGroup(host.commands, 'auto', [step.name]) } }),
  }),
};
