import { existsSync } from 'node:fs';
import type { ConfigSource, MasterSettings } from '@saltern/config';
import { messageOf, repr, UserError } from '@saltern/values';
import { foldersOf } from '../become-user.ts';
import { apiFilesOf } from '../daemons/api-files.ts';
import { assertHasRights } from '../daemons/needed-rights.ts';
import { accountOf, behindRootsLink, handOver, idOf, MASTER_USER, outputOf, ownerOf } from '../hand-over.ts';
import { refuseSharedFolders } from '../shared-folders.ts';

/** The API reads the config through the master's group, and has no way to its keys, its store or its private socket. */
export const OWN_USERS = { master: MASTER_USER, api: 'saltern-api' };
type Role = keyof typeof OWN_USERS;

const HOMES = { master: '/var/lib/saltern/master', api: '/nonexistent' };

export function addUsers(): void {
  const shell = ['/usr/sbin/nologin', '/sbin/nologin'].find(existsSync) ?? '/bin/false';
  try {
    if (idOf('group', MASTER_USER) === undefined) outputOf('groupadd', '--system', MASTER_USER);
    for (const role of ['master', 'api'] as const) {
      const options = ['--system', '--no-create-home', '--gid', MASTER_USER, '--home-dir', HOMES[role]];
      if (idOf('passwd', OWN_USERS[role]) === undefined)
        outputOf('useradd', ...options, '--shell', shell, OWN_USERS[role]);
    }
  } catch (cause) {
    throw new UserError(`Cannot add the users of the master and the API: ${messageOf(cause)}`, { cause });
  }
}

/** Whom the setting `user` names. It need not be root for the API, since that needs none of the master's rights. */
export const configuredUser = (role: Role, { user }: MasterSettings): string | undefined =>
  role === 'api' && user === 'root' ? undefined : user;

export function assertObeysConfig(role: Role, settings: MasterSettings, user: string): void {
  const wanted = configuredUser(role, settings) ?? user;
  if (wanted === user) return;
  throw new UserError(`The unit runs as ${user}, but the setting 'user' asks for ${repr(wanted)}`, {
    hint: `Take the setting out, or run: saltern service install ${role}`,
  });
}

/** Looks at the config with the daemon's rights, while the one that runs now still serves. */
export function tryAsUser(role: Role, settings: MasterSettings, user: string, needsShadow = false): void {
  const { uid, gid, groups } = accountOf(user);
  if (role === 'master') refuseSharedFolders(settings, uid);
  const [ownGroups = [], ownGid = 0] = [process.getgroups?.(), process.getegid?.()];
  process.setgroups?.(needsShadow ? [...groups, 'shadow'] : groups);
  process.setegid?.(gid);
  process.seteuid?.(uid);
  try {
    assertHasRights(role, settings, user);
  } finally {
    process.seteuid?.(0);
    process.setegid?.(ownGid);
    process.setgroups?.(ownGroups);
  }
}

/** Root's step before each start. With `root` for the user, it takes back what another user had. */
export function prepare(role: Role, settings: MasterSettings, source: ConfigSource, user: string): void {
  assertObeysConfig(role, settings, user);
  const account = accountOf(user);
  // The unit's own is meant for the daemon.
  process.umask(0o022);
  const folders = role === 'master' ? foldersOf(settings) : [];
  const files = role === 'master' ? [settings.log_file, settings.pidfile] : apiFilesOf(settings, source).all;
  const formerOwner = ownerOf(role === 'master' ? behindRootsLink(settings.data_dir) : (files[0] as string)) ?? 0;
  if (role === 'master' && account.uid !== 0) refuseSharedFolders(settings, account.uid);
  handOver(account, { folders, files }, [0, formerOwner]);
}
