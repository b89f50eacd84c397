import { arg, defineResource, type Steps } from '@saltern/kit';
import { equals, type Mapping, mapping, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { nothingToRemove } from '../database-servers.ts';
import { look, type Node, runasArg } from '../rabbitmq/ctl.ts';
import {
  addUser,
  clearPermissions,
  deleteUser,
  isPassword,
  name,
  type Permissions,
  readPermissions,
  readUsers,
  setPassword,
  setPermissions,
  setTags,
} from '../rabbitmq/users.ts';

const wordsOf = (given: unknown) => (typeof given === 'string' ? given.split(/\s+/).filter(Boolean) : given);

interface Wanted {
  readonly name: string;
  readonly tags?: string[];
  readonly perms?: readonly Mapping[];
}

function permissionsIn({ perms = [] }: Wanted): [string, Permissions][] {
  return perms
    .flatMap((item) => [...item])
    .map(([vhost, patterns]) => {
      if (!Array.isArray(patterns) || patterns.length !== 3 || patterns.includes(null))
        throw new UserError(`'perms' needs three patterns for ${str(vhost)}: configure, write and read`);
      const [configure, write, read] = patterns.map(str) as [string, string, string];
      return [str(vhost), { configure, write, read }];
    });
}

const newPermissions = (wanted: Wanted, held: ReadonlyMap<string, Permissions>) =>
  permissionsIn(wanted).filter(([vhost, one]) => !equals(mapping(one), mapping(held.get(vhost))));

const hasTags = ({ tags }: Wanted, held: readonly string[]): boolean =>
  tags === undefined || equals([...new Set(tags)].sort(), held.toSorted());

/** Each step reports its own change, so that a later failure does not hide it. */
function rights(node: Node, wanted: Wanted, tags: string[], held: ReadonlyMap<string, Permissions>): Steps {
  return [
    !hasTags(wanted, tags) && {
      ...setTags(node, wanted.name, wanted.tags ?? []),
      changes: { tags: { old: tags, new: wanted.tags } },
    },
    ...newPermissions(wanted, held).map(([vhost, one]) => ({
      ...setPermissions(node, wanted.name, vhost, one),
      changes: { perms: { old: held.get(vhost), new: { [vhost]: one } } },
    })),
  ];
}

export const states = defineResource({
  noun: 'User',
  docs: {
    present:
      'Ensures that a RabbitMQ user exists, with the password, tags and permissions that are given.\n\n' +
      'The `rabbitmq_` states run `rabbitmqctl` on the local node. They need a version that reads passwords ' +
      'and `eval` from standard input, as 3.10 does.',
  },
  examples: [
    "worker:\n  rabbitmq_user.present:\n    - password: correct-horse\n    - tags: [monitoring]\n    - perms:\n      - shop: ['^jobs', '^jobs', '.*']",
    'guest:\n  rabbitmq_user.absent: []',
  ],
  identity: { name, runas: runasArg },
  attributes: {
    password: arg.strictText
      .optional()
      .describe(
        'Its password. It must not start or end with a space, or hold a line break, since `rabbitmqctl` trims ' + 'it.',
      ),
    force: arg.flag.optional().describe('Set the password on every run or, without one, remove it.'),
    tags: z.preprocess(wordsOf, arg.strictTexts).optional().describe('All its tags.'),
    perms: arg
      .list(arg.mapping)
      .optional()
      .describe('For each virtual host, the patterns for configure, write and read. Other hosts are left alone.'),
  },
  order: { present: 'name password force tags perms runas' },
  confidential: ['password'],
  from: (args, context) =>
    look(context, args, async (node) => {
      const tags = (await readUsers(context, node)).get(args.name);
      if (tags === undefined) return undefined;
      const held = await readPermissions(context, node, args.name);
      const perms = Array.from(held, ([vhost, one]): Mapping => new Map([[vhost, Object.values(one)]]));
      return {
        tags,
        perms,
        held,
        hasPassword: !args.password || (await isPassword(context, node, args.name, args.password)),
      };
    }),
  read: (_, { found }) => found,
  matches: {
    password: (_, found) => found.hasPassword,
    force: ({ force }) => !force,
    tags: (wanted, found) => hasTags(wanted, found.tags),
    perms: (wanted, found) => newPermissions(wanted, found.held).length === 0,
  },
  create: (wanted, { node }) => [
    ...addUser(node, wanted.name, wanted.password),
    { changes: { user: { old: '', new: wanted.name } } },
    ...rights(node, wanted, [], new Map()).map((one) => one && { ...one, preview: {} }),
  ],
  update(wanted, { found }, { node }) {
    const password = wanted.password ? { old: '', new: 'Set password.' } : { old: 'Removed password.', new: '' };
    return [
      (wanted.force || !found.hasPassword) && {
        ...setPassword(node, wanted.name, wanted.password),
        changes: { password },
      },
      ...rights(node, wanted, found.tags, found.held),
    ];
  },
  remove: ({ name }, _, { node }) => [deleteUser(node, name)],
  beyondUndo: ({ force, password }, { hasPassword }, isRemoval) =>
    isRemoval || !hasPassword || (force && !password) ? 'RabbitMQ does not tell the old password' : undefined,
  takeBack: ({ name }, before, now, { node }) =>
    [...now.held.keys()].map((vhost) => !Object.hasOwn(before.held, vhost) && clearPermissions(node, name, vhost)),
  wording: {
    kept: ({ name, tags, perms }) =>
      tags?.length || perms?.length
        ? `'${name}' is already in the desired state.`
        : `User '${name}' is already present.`,
    created: ({ name }, { unmet }) => ({
      would: `User '${name}' is set to be created.`,
      did: `'${name}' was configured.`,
      unmet,
    }),
    updated: ({ name }) => ({ would: `Configuration for '${name}' will change.`, did: `'${name}' was configured.` }),
    removed: ({ name }) => ({
      would: `The user '${name}' will be removed.`,
      did: `The user '${name}' was removed.`,
      changes: { name: { old: name, new: '' } },
    }),
    missing: ({ name }, seen) => nothingToRemove(`The user '${name}' is not present.`, seen),
  },
});
