import { spawnSync } from 'node:child_process';
import { constants, existsSync, fchmodSync, fchownSync, fstatSync } from 'node:fs';
import { localReader, withDescriptor } from './file-reader.ts';

let usesLabels: boolean | undefined;
let hasGnuCopy: boolean | undefined;

/** SELinux labels a new file by its folder, which would be wrong for a file such as /etc/shadow. */
export function copyLabel(from: string, to: string): void {
  usesLabels ??= existsSync('/sys/fs/selinux/enforce');
  if (usesLabels) spawnSync('chcon', [`--reference=${localReader.realPath(from)}`, localReader.realPath(to)]);
}

/**
 * Gives an open file the ACL and extended attributes of the one that it is to replace. Node has no call for them, so
 * `cp` does it, on descriptors, which no user can swap for a link.
 */
export function copyExtendedAttributes(from: string, to: number): void {
  hasGnuCopy ??= /GNU coreutils/.test(spawnSync('cp', ['--version'], { encoding: 'utf8' }).stdout ?? '');
  if (!hasGnuCopy || !localReader.mayAccess(from, 'read')) return;
  withDescriptor(from, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK, (source) => {
    const [old, now] = [fstatSync(source), fstatSync(to)];
    // An ACL brings the old mode with it, which might open the new contents to more users than the state does.
    if (old.mode !== now.mode || old.uid !== now.uid || old.gid !== now.gid) return;
    spawnSync('cp', ['--attributes-only', '--preserve=mode,xattr', '/proc/self/fd/3', '/proc/self/fd/4'], {
      stdio: ['ignore', 'ignore', 'ignore', source, to],
    });
    // Capabilities were granted to the old contents. Any chown drops them, and the setuid bit too.
    fchownSync(to, -1, -1);
    fchmodSync(to, now.mode);
  });
}
