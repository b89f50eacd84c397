import { randomUUID } from 'node:crypto';
import { arg, complaintOf, ifFails, type ReadContext, type Step, type Steps, secret } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { command, ctl, type Node, readJson, said, tryQuery } from './ctl.ts';
import { defineNodeFunction } from './define.ts';

export const name = arg.text.describe('The name of the user.');
const vhost = arg.text.describe('The virtual host.');
const password = arg.strictText.describe('The password.');

export type Permissions = { readonly configure: string; readonly write: string; readonly read: string };

export async function readUsers(context: ReadContext, node: Node): Promise<Map<string, string[]>> {
  const users = await readJson<{ user: string; tags: string[] }[]>(context, node, ['list_users']);
  return new Map(users.map(({ user, tags }) => [user, tags]));
}

async function permissionsBy(key: string, rows: Promise<(Permissions & Record<string, string>)[]>) {
  return new Map(
    (await rows).map((row): [string, Permissions] => [
      row[key] as string,
      { configure: row.configure, write: row.write, read: row.read },
    ]),
  );
}

export const readPermissions = (context: ReadContext, node: Node, user: string) =>
  permissionsBy('vhost', readJson(context, node, ['list_user_permissions'], user));

/** rabbitmqctl reads one line, and trims it. */
function asInput(password: string): string {
  if (password === '' || /^\s|\s$|[\n\u0085]/.test(password))
    throw new UserError('A RabbitMQ password must not be empty, hold a line break, or start or end with a space');
  return `${password}\n`;
}

const withPassword = (node: Node, verb: string, user: string, password: string): Step =>
  command(node, ctl(verb, user), secret(asInput(password)));

const WRONG_PASSWORD = 65;

export async function isPassword(context: ReadContext, node: Node, user: string, password: string): Promise<boolean> {
  const result = await tryQuery(context, node, ctl('authenticate_user', user), asInput(password));
  if (result.status !== 0 && result.status !== WRONG_PASSWORD)
    throw new UserError(`RabbitMQ command failed: ${complaintOf(result)}`);
  return result.status === 0;
}

export const deleteUser = (node: Node, user: string): Step => command(node, ctl('delete_user', user));

export const setPassword = (node: Node, user: string, password: string | undefined): Step =>
  password ? withPassword(node, 'change_password', user, password) : command(node, ctl('clear_password', user));

/** A user cannot be added without a password, only lose it. */
export const addUser = (node: Node, user: string, password: string | undefined): Steps => [
  withPassword(node, 'add_user', user, password || randomUUID()),
  !password && ifFails(setPassword(node, user, undefined), { takeBack: deleteUser(node, user) }),
];

export const setTags = (node: Node, user: string, tags: readonly string[]): Step =>
  command(node, ctl('set_user_tags', user, ...tags));

export const setPermissions = (
  node: Node,
  user: string,
  vhost: string,
  { configure, write, read }: Permissions,
): Step => command(node, ctl(['set_permissions', `--vhost=${vhost}`], user, configure, write, read));

export const clearPermissions = (node: Node, user: string, vhost: string): Step =>
  command(node, ctl(['clear_permissions', `--vhost=${vhost}`], user));

const pattern = (verb: string) => arg.text.default('.*').describe(`A pattern for what the user may ${verb}.`);

export const functions = {
  list_users: defineNodeFunction({
    doc: 'The tags of each user.',
    examples: ["salt '*' rabbitmq.list_users"],
    run: (_, node, context) => readUsers(context, node),
  }),
  user_exists: defineNodeFunction({
    doc: 'Whether a user exists.',
    args: { name },
    run: async (args, node, context) => (await readUsers(context, node)).has(args.name),
  }),
  add_user: defineNodeFunction({
    doc: 'Adds a user, with or without a password.',
    examples: ['salt mq1 rabbitmq.add_user worker correct-horse'],
    args: { name, password: password.optional().describe('The password.') },
    run: (args, node, context) => said(context, 'Added', addUser(node, args.name, args.password)),
  }),
  delete_user: defineNodeFunction({
    doc: 'Deletes a user.',
    examples: ['salt mq1 rabbitmq.delete_user guest'],
    args: { name },
    run: (args, node, context) => said(context, 'Deleted', [deleteUser(node, args.name)]),
  }),
  change_password: defineNodeFunction({
    doc: "Changes a user's password.",
    examples: ['salt mq1 rabbitmq.change_password worker correct-horse'],
    args: { name, password },
    run: (args, node, context) => said(context, 'Password Changed', [setPassword(node, args.name, args.password)]),
  }),
  clear_password: defineNodeFunction({
    doc: "Removes a user's password, so that nobody can log in by one.",
    args: { name },
    run: (args, node, context) => said(context, 'Password Cleared', [setPassword(node, args.name, undefined)]),
  }),
  check_password: defineNodeFunction({
    doc: "Whether this is a user's password.",
    args: { name, password },
    run: (args, node, context) => isPassword(context, node, args.name, args.password),
  }),
  set_user_tags: defineNodeFunction({
    doc: "Replaces a user's tags.",
    examples: ['salt mq1 rabbitmq.set_user_tags worker monitoring'],
    args: { name, tags: arg.strictTexts.describe('The tags, such as `monitoring`.') },
    run: (args, node, context) => said(context, 'Tag(s) set', [setTags(node, args.name, args.tags)]),
  }),
  set_permissions: defineNodeFunction({
    doc: 'Sets what a user may do in a virtual host.',
    examples: ["salt '*' rabbitmq.set_permissions shop worker '^jobs' '^jobs' '.*'"],
    args: { vhost, user: name, conf: pattern('configure'), write: pattern('write to'), read: pattern('read from') },
    run: (args, node, context) =>
      said(context, 'Permissions Set', [
        setPermissions(node, args.user, args.vhost, { ...args, configure: args.conf }),
      ]),
  }),
  list_permissions: defineNodeFunction({
    doc: 'By user, the permissions in a virtual host.',
    examples: ['salt mq1 rabbitmq.list_permissions shop'],
    args: { vhost },
    run: async (args, node, context) =>
      Object.fromEntries(
        await permissionsBy('user', readJson(context, node, ['list_permissions', `--vhost=${args.vhost}`])),
      ),
  }),
  list_user_permissions: defineNodeFunction({
    doc: "By virtual host, a user's permissions.",
    examples: ['salt mq1 rabbitmq.list_user_permissions worker'],
    args: { name },
    run: async (args, node, context) => Object.fromEntries(await readPermissions(context, node, args.name)),
  }),
};
