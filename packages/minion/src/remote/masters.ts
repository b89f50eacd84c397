import { type Connection, ConnectionError } from '@saltern/bus';
import { isValidMinionId, type MinionSettings } from '@saltern/config';
import { repr, UserError } from '@saltern/data';
import type { Identity } from '@saltern/keys';
import { type SignInOptions, signInAt } from './sign-in.ts';

/** A session with the first of the configured masters that gives one. */
export async function signIn(
  settings: MinionSettings,
  identity: Identity,
  options: SignInOptions,
): Promise<Connection> {
  if (!isValidMinionId(settings.id)) {
    throw new UserError(`${repr(settings.id)} cannot be a minion's id`, {
      hint: 'An id has no blanks, slashes or control characters.',
    });
  }
  let failure: unknown = new UserError("The setting 'master' names no master");
  for (const host of settings.master) {
    try {
      return await signInAt({ host, port: settings.bus_port }, settings, identity, options);
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      failure = error;
    }
  }
  throw failure;
}
