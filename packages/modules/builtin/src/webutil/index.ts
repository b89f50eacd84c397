import { arg, defineFunction, defineResource, readTextFile, secret, step } from '@saltern/kit';
import * as z from 'zod';
import { adding, addUser, deleteUser, htpasswd, userArgs, verify } from './htpasswd.ts';

const { pwfile, user, password, opts, runas } = userArgs;

export const functions = {
  useradd: defineFunction({
    doc: 'Adds a user to an htpasswd file or sets its password, and makes the file if there is none.',
    examples: ['salt web1 webutil.useradd /etc/apache2/users kim s3cret opts=B'],
    args: z.object(userArgs),
    run: addUser,
  }),
  userdel: defineFunction({
    doc: 'Removes a user from an htpasswd file.',
    examples: ['salt web1 webutil.userdel /etc/apache2/users bob'],
    args: z.object({
      pwfile,
      user,
      runas,
      all_results: arg.flag.default(false).describe('Return `retcode`, `stdout` and `stderr`.'),
    }),
    run: deleteUser,
  }),
  verify: defineFunction({
    doc: "Returns whether this is the user's password.",
    examples: ['salt web1 webutil.verify /etc/apache2/users kim s3cret'],
    args: z.object(userArgs),
    run: verify,
  }),
};

const added = (name: string, verb: string) => ({
  would: `User '${name}' is set to be added to htpasswd file`,
  did: `${verb} password for user ${name}`,
  changes: { [name]: true },
});

const { present, absent } = defineResource({
  noun: 'User',
  docs: {
    present:
      'Ensures that an htpasswd file has a user.\n\n' +
      'A user who is there keeps the old password, unless `update` or `force` is given. `htpasswd` gets the ' +
      'password on standard input.',
    absent: 'Ensures that an htpasswd file does not have a user.',
  },
  examples: [
    'kim:\n  webutil.user_exists:\n    - password: s3cret\n    - htpasswd_file: /etc/apache2/users\n    - options: B',
    'bob:\n  webutil.user_absent:\n    - htpasswd_file: /etc/apache2/users',
  ],
  identity: { name: user, htpasswd_file: pwfile, runas },
  attributes: { password: password.optional().describe('The password.') },
  options: {
    options: opts,
    force: arg.flag.default(false).describe('Set the password on every run.'),
    update: arg.flag.default(false).describe('Set the password if the user has another.'),
  },
  order: { present: 'name password htpasswd_file options force runas update' },
  confidential: ['password'],
  reversal: false,
  async from(args, context) {
    const { name, htpasswd_file, password } = args;
    const entry = { pwfile: htpasswd_file, user: name, runas: args.runas };
    const isThere = readTextFile(context.host.files, htpasswd_file).lines.some(({ text }) =>
      text.startsWith(`${name}:`),
    );
    const asks = isThere && 'update' in args && args.update === true && password !== undefined;
    return { entry, isThere, isStale: asks && !(await verify({ ...entry, password }, context)) };
  },
  read: (_, { isThere }) => (isThere ? {} : undefined),
  matches: ({ force }, _, { isStale }) => !force && !isStale,
  create: ({ password, options }, { entry }) => [
    step.verify(() => password === undefined && 'A new user needs a password'),
    {
      ...step.later((context) => [
        step.run(adding(context, entry, options), { user: entry.runas, stdin: secret(`${password}\n`) }),
      ]),
      touches: [entry.pwfile],
    },
  ],
  remove: (_, __, { entry }) => [
    {
      ...step.later((context) => [step.run(htpasswd(context, entry, 'D'), { user: entry.runas })]),
      touches: [entry.pwfile],
    },
  ],
  wording: {
    kept: () => 'User already known',
    created: ({ name }) => added(name, 'Adding'),
    updated: ({ name }) => added(name, 'Updating'),
    removed: ({ name }) => ({
      ...added(name, 'Deleting'),
      would: `User '${name}' is set to be removed from htpasswd file`,
    }),
    missing: () => 'User already not in file',
  },
});

export const states = { user_exists: present, user_absent: absent };
