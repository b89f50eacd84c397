import { spawnSync } from 'node:child_process';
import { existsSync, linkSync, renameSync, rmSync, type Stats, statSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Logger, MasterSettings } from '@saltern/config';
import { makePrivateFolder, readIfPresent, temporaryPathIn, writeAtomically } from '@saltern/disk';
import { errorCode, messageOf, UserError } from '@saltern/values';
import { expandHome } from '../roster/ssh-config.ts';
import { AGENT_ONLY } from './arguments.ts';

const nearest = (path: string): Stats => (existsSync(path) ? statSync(path) : nearest(dirname(path)));

/** Whether this path, or else the nearest folder above it, belongs to this process's user. */
export const isOwn = (path: string): boolean => nearest(path).uid === process.geteuid?.();

/** In a `pki_dir` that belongs to the master's user, root works as that user, whose links it would follow otherwise. */
export function withKeyFile<T>(path: string, { pki_dir }: MasterSettings, work: () => T): T {
  if (process.geteuid?.() !== 0 || !path.startsWith(`${pki_dir}/`) || isOwn(pki_dir)) return work();
  const [{ uid, gid }, ownGid = 0] = [nearest(pki_dir), process.getegid?.()];
  process.setegid?.(gid);
  process.seteuid?.(uid);
  try {
    return work();
  } finally {
    process.seteuid?.(0);
    process.setegid?.(ownGid);
  }
}

/** What lies here is run, here and on the hosts, so it is not in the cache of a master that is another user. */
export const ownFolder = ({ cachedir }: MasterSettings): string =>
  makePrivateFolder(isOwn(cachedir) ? join(cachedir, 'saltern-ssh') : join(homedir(), '.cache/saltern-ssh'));

/**
 * The secrets are in the environment of the one ssh that needs them. Whether to trust a host key is answered no. The ssh
 * for a jump host inherits them, but not our options, and gets no password.
 */
const ASKPASS = `#!/bin/sh
case $1 in
  'Enter passphrase for key '*) printf '%s\\n' "$SALTERN_SSH_PASSPHRASE" ;;
  *"'s password: ") grep -q RemoteCommand=none "/proc/$PPID/cmdline" && printf '%s\\n' "$SALTERN_SSH_PASSWORD" ;;
  *) exit 1 ;;
esac
`;

export function askpassProgram(settings: MasterSettings): string {
  const path = join(ownFolder(settings), 'askpass');
  if (readIfPresent(path)?.toString() !== ASKPASS) writeAtomically(path, ASKPASS, { mode: 0o700 });
  return path;
}

/** Of two callers at once, both go on with the first one's pair. */
function makeKeyPair(path: string): void {
  const made = temporaryPathIn(makePrivateFolder(dirname(path)));
  try {
    const args = ['-q', '-t', 'rsa', '-N', '', '-C', `salt-ssh@${hostname()}`, '-f', made];
    const { status, stderr, error } = spawnSync('ssh-keygen', args, { encoding: 'utf8' });
    if (status !== 0) throw error ?? new UserError(stderr.trim());
    linkSync(made, path);
    renameSync(`${made}.pub`, `${path}.pub`);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    for (const file of [made, `${made}.pub`]) rmSync(file, { force: true });
  }
}

/** The key for hosts whose entries name none. Where it cannot be made, ssh still has the user's own. */
export function defaultKey(settings: MasterSettings, log: Logger): string | undefined {
  const { ssh_priv, ssh_use_home_key, pki_dir } = settings;
  if (ssh_priv === AGENT_ONLY) return undefined;
  const inHome = expandHome('~/.ssh/id_rsa');
  const usual = ssh_use_home_key && existsSync(inHome) ? inHome : join(pki_dir, 'ssh/salt-ssh.rsa');
  const path = ssh_priv ? resolve(expandHome(ssh_priv)) : usual;
  try {
    if (!existsSync(path)) withKeyFile(path, settings, () => makeKeyPair(path));
    return path;
  } catch (error) {
    const message = `The key ${path} cannot be made: ${messageOf(error)}`;
    if (ssh_priv) throw new UserError(message);
    log.info(message);
    return undefined;
  }
}
