import { arg, defineState, settled } from '@saltern/kit';
import * as z from 'zod';
import { deleteUser, refusePlantedHome, refuseSystemHome, userNameArg } from './arguments.ts';
import { findUser } from './name-service.ts';
import { localArg } from './names.ts';
import { failure, firstComplaint } from './tools.ts';

export const forceArg = arg.flag.default(false).describe('Remove the user even while logged in.');

export const absent = defineState({
  doc: "Removes a user, and with it the user's own group if nobody else is in it.",
  args: z.object({
    name: userNameArg,
    purge: arg.flag.default(false).describe('Remove the home folder and the mail spool too.'),
    force: forceArg,
    local: localArg,
  }),
  inspect({ name, purge, force }, { host }) {
    if (purge) refusePlantedHome(host, host.accounts.user(name)?.home);
    if (purge && force) refuseSystemHome(host, name);
    return findUser(host, name);
  },
  plan({ name, purge, force }, user) {
    if (user === undefined) return settled(`User ${name} is not present`);
    const steps = [{ name, home: purge ? user.home : undefined, command: deleteUser(name, purge, force), preview: {} }];
    return { steps, would: `User ${name} set for removal`, did: `Removed user ${name}` };
  },
  async apply({ name, home, command }, context) {
    const { accounts, files } = context.host;
    const hadGroup = accounts.group(name) !== undefined;
    const complaint = await firstComplaint(context, [command]);
    if (complaint !== undefined && accounts.user(name)) return failure(`Failed to remove user ${name}`, complaint);
    const group = hadGroup && accounts.group(name) === undefined ? 'removed' : undefined;
    // userdel also fails, with status 12, when the account is gone but its home could not be removed.
    const changes = { [`${name} group`]: group, [name]: 'removed' };
    if (complaint === undefined) return { changes };
    if (home && files.linkStatus(home)) return failure(`Removed user ${name}, but not ${home}`, complaint, changes);
    return { changes, warnings: [complaint] };
  },
});
