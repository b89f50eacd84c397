import { arg, defineState, settled } from '@saltern/kit';
import * as z from 'zod';
import { deleteUser, forceArg, mailboxOf, refuseToPurge, userNameArg } from './arguments.ts';
import { findUser } from './name-service.ts';
import { localArg } from './names.ts';
import { userReversal } from './reversal.ts';
import { failure } from './tools.ts';

const absent = defineState({
  doc:
    "Removes a user, and with it the user's own group if nobody else is in it.\n\n" +
    'With `purge`, the state fails if the home is left behind, or lies behind a symbolic link that another ' +
    'user planted.\n\n' +
    '`purge` with `force` is refused for a home directly in `/`, `/usr` or `/var` that the user does not ' +
    'own, such as `/var/www`. `userdel` would remove it.',
  examples: ['kim:\n  user.absent:\n    - purge: true'],
  args: z.object({
    name: userNameArg,
    purge: arg.flag.default(false).describe('Remove the home folder and the mail spool too.'),
    force: forceArg,
    local: localArg,
  }),
  async inspect({ name, purge, force }, { host }) {
    if (purge) refuseToPurge(host, name, force);
    const user = await findUser(host, name);
    const isOwnHome = user !== undefined && (force || host.files.linkStatus(user.home)?.uid === user.uid);
    const purged = purge ? [...(isOwnHome ? [user.home] : []), mailboxOf(name)] : [];
    return { user, purged, hasGroup: host.accounts.group(name) !== undefined };
  },
  plan({ name, purge, force }, { user, purged }) {
    if (user === undefined) return settled(`User ${name} is not present`);
    const steps = [{ ...deleteUser(name, purge, force), touches: purged }];
    return { steps, would: `User ${name} set for removal`, did: `Removed user ${name}` };
  },
  reversal: userReversal,
  conclude({ name, purge }, { host: { accounts, files } }, { user, hasGroup }, { complaints: [complaint] }) {
    if (complaint && accounts.user(name)) return failure(`Failed to remove user ${name}`, complaint);
    const changes = { [`${name} group`]: hasGroup && !accounts.group(name) ? 'removed' : undefined, [name]: 'removed' };
    if (!complaint) return { changes };
    // userdel also fails, with status 12, when the account is gone but its home could not be removed.
    const isLeft = purge && user?.home && files.linkStatus(user.home);
    return isLeft
      ? failure(`Removed user ${name}, but not ${user.home}`, complaint, changes)
      : { changes, warnings: [complaint] };
  },
});

export const states = { absent };
