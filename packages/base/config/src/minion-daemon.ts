import { daemonLockIn, type LockAttempt, type LockHolder, lockHolder, tryLock } from '@saltern/disk';
import type { MinionSettings } from './settings/minion.ts';

// A minion's daemon holds a lock in `sock_dir`, which is in memory on most hosts. It holds another in `data_dir`, which
// nothing tidies, unless that disk is full or read-only: the daemon must then start, to be told how to mend it.

type Folders = Pick<MinionSettings, 'data_dir' | 'sock_dir'>;

function unlessUnwritable<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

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
      unlessUnwritable(onDisk.release);
      inMemory.release();
    },
  };
}

/** The daemon of this minion, if it is running. */
export const minionDaemonOf = ({ data_dir, sock_dir }: Folders): LockHolder | undefined =>
  lockHolder(daemonLockIn(sock_dir)) ?? unlessUnwritable(() => lockHolder(daemonLockIn(data_dir)));
