import { arg, defineState, settled } from '@saltern/engine';
import * as z from 'zod';
import { deleteUser, refuseSystemHome, userNameArg } from './arguments.ts';
import { failure, firstComplaint } from './tools.ts';

export const forceArg = arg.flag.default(false).describe('Remove the user even while logged in.');

export const absent = defineState({
  doc: "Removes a user, and with it the user's own group if nobody else is in it.",
  args: z.object({
    name: userNameArg,
    purge: arg.flag.default(false).describe('Remove the home folder and the mail spool too.'),
    force: forceArg,
  }),
  inspect({ name, purge, force }, { host }) {
    if (purge && force) refuseSystemHome(host, name);
    return host.accounts.user(name);
  },
  plan({ name, purge, force }, user) {
    if (user === undefined) return settled(`User ${name} is not present`);
    const steps = [{ name, command: deleteUser(name, purge, force), preview: {} }];
    return { steps, would: `User ${name} set for removal`, did: `Removed user ${name}` };
  },
  async apply({ name, command }, context) {
    const { accounts } = context.host;
    const hadGroup = accounts.group(name) !== undefined;
    const complaint = await firstComplaint(context, [command]);
    if (complaint !== undefined && accounts.user(name)) return failure(`Failed to remove user ${name}`, complaint);
    const group = hadGroup && accounts.group(name) === undefined ? 'removed' : undefined;
    // userdel also fails, with status 12, when the account is gone but its home could not be removed.
    return { changes: { [`${name} group`]: group, [name]: 'removed' }, warnings: complaint ? [complaint] : [] };
  },
});
