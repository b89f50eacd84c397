import { defineResource, defineState, planned, type ReadContext, settled } from '@saltern/kit';
import { change, choiceArgs, groupNamed, installArgs, nameArgs, register } from './groups.ts';
import { reversal } from './reversal.ts';

const inspect = ({ name }: { name: string }, context: ReadContext) => groupNamed(context, name);

const { link, priority } = installArgs.shape;
const KEPT_PRIORITY = 'Its priority was left as it is, since a change would drop its followers.';

type Registration = Readonly<{ link?: string; priority?: number }>;
const isSame = (wanted: Registration, found: Registration): boolean =>
  found.priority === wanted.priority && (found.link ?? wanted.link) === wanted.link;

const { present: install, absent: remove } = defineResource({
  noun: 'Alternative',
  docs: {
    present: 'Ensures that a program is registered in a group, with this link and priority.',
    absent: 'Ensures that a program is not registered in a group.',
  },
  examples: [
    'editor:\n  alternatives.install:\n    - link: /usr/bin/editor\n    - path: /opt/bin/hx\n    - priority: 60',
    'editor:\n  alternatives.remove:\n    - path: /opt/bin/hx',
  ],
  identity: choiceArgs.shape,
  attributes: { link, priority },
  order: { present: 'name link path priority' },
  reversal,
  from: inspect,
  read: ({ path }, { group }) =>
    group?.priorities.has(path) ? { link: group.link, priority: group.priorities.get(path) } : undefined,
  // To register a program again drops each follower that is not named again, with its link.
  matches: (wanted, found, { group }) =>
    isSame(wanted, found) || Boolean(group?.followers.get(wanted.path)?.some((one) => !one.link)),
  create: (wanted, { tool, group }) => [register(tool, wanted, group?.followers.get(wanted.path))],
  remove: ({ name, path }, _, { tool }) => [change(tool, 'remove', name, path)],
  wording: {
    kept: (wanted, found) => ({
      ...settled(`Alternative ${wanted.path} for ${wanted.name} is already registered`),
      warnings: isSame(wanted, found) ? [] : [KEPT_PRIORITY],
    }),
    created: ({ name, link, path, priority }) => ({
      would: `Alternative will be set for ${name} to ${path} with priority ${priority}`,
      did: `Alternative for ${name} set to path ${path} with priority ${priority}`,
      changes: { name, link, path, priority },
      preview: {},
    }),
    removed: ({ name }) => ({
      would: `Alternative for ${name} will be removed`,
      did: `Alternative for ${name} removed`,
    }),
    missing: ({ name }, { group }) =>
      `Alternative for ${name} ${group?.current ? `is set to it's default path ${group.current}` : "doesn't exist"}`,
  },
  conclude: {
    async present({ name, path, priority }, context) {
      if ((await groupNamed(context, name)).group?.current === path) return {};
      return { comment: `Alternative ${path} for ${name} registered with priority ${priority} and not set to default` };
    },
    async absent({ name, path: removed }, context) {
      const path = (await groupNamed(context, name)).group?.current;
      if (path === undefined) return { changes: { removed } };
      return { changes: { path }, comment: `Alternative for ${name} removed. Falling back to path ${path}` };
    },
  },
});

const set = defineState({
  doc: 'Ensures that a program is the chosen one.',
  examples: ['editor:\n  alternatives.set:\n    - path: /usr/bin/vim.basic'],
  reversal,
  args: choiceArgs,
  inspect,
  plan({ name, path }, { tool, group }) {
    if (group?.current === path) return settled(`Alternative for ${name} already set to ${path}`);
    return planned([change(tool, 'set', name, path)], {
      would: `Alternative for ${name} will be set to path ${path}`,
      did: `Alternative for ${name} set to path ${path}`,
      unmet: group?.priorities.has(path) ? undefined : `Alternative ${path} for ${name} doesn't exist`,
      changes: { path },
      preview: {},
    });
  },
});

const auto = defineState({
  doc: 'Ensures that the priorities choose the program.',
  examples: ['editor:\n  alternatives.auto: []'],
  reversal,
  args: nameArgs,
  inspect,
  plan({ name }, { tool, group }) {
    if (group?.auto) return settled(`${name} already in auto mode`);
    const unmet = group ? undefined : `Alternative for ${name} doesn't exist`;
    return { steps: [change(tool, 'auto', name)], would: `${name} will be put in auto mode`, did: '', unmet };
  },
  conclude: (_args, _context, _facts, { output }) => ({ changes: { result: output.trimEnd() } }),
});

export const states = { install, remove, set, auto };
