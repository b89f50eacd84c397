import { join } from 'node:path';
import {
  daemonLockIn,
  isAlive,
  type LockAttempt,
  type LockHolder,
  lockHolder,
  markOf,
  pidOf,
  readIfPresent,
  tryLock,
  writeAtomically,
} from '@saltern/disk';
import { unlessThrown } from '@saltern/values';
import type { MinionSettings } from './settings/minion.ts';

// A minion's daemon holds a lock in `sock_dir`, which is in memory on most hosts. It holds another in `data_dir`, which
// nothing tidies, unless that disk is full or read-only: the daemon must then start, to be told how to mend it.

type Folders = Pick<MinionSettings, 'data_dir' | 'sock_dir'>;

export async function lockMinionDaemon(folders: Folders, onUnwritable: (error: unknown) => void): Promise<LockAttempt> {
  const inMemory = await tryLock(daemonLockIn(folders.sock_dir));
  if ('holder' in inMemory) return inMemory;
  const onDisk = await tryLock(daemonLockIn(folders.data_dir)).catch(onUnwritable);
  if (!onDisk) return inMemory;
  if ('holder' in onDisk) {
    inMemory.release();
    return onDisk;
  }
  return {
    release() {
      unlessThrown(onDisk.release);
      inMemory.release();
    },
  };
}

/** The daemon of this minion, if it is running. */
export const minionDaemonOf = ({ data_dir, sock_dir }: Folders): LockHolder | undefined =>
  lockHolder(daemonLockIn(sock_dir)) ?? unlessThrown(() => lockHolder(daemonLockIn(data_dir)));

const signInFile = ({ sock_dir }: Folders): string => join(sock_dir, 'signed-in');

/** The release before this one reads it, to learn whether an upgrade has worked. */
export const noteSignIn = (folders: Folders): void =>
  unlessThrown(() => writeAtomically(signInFile(folders), markOf(process.pid), { durable: false }));

/** The pid of the running daemon, if it has signed in since its start. */
export function signedInDaemonOf(folders: Folders): number | undefined {
  const mark = readIfPresent(signInFile(folders))?.toString();
  return mark && isAlive(mark) ? pidOf(mark) : undefined;
}
