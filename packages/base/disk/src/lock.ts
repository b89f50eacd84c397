import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { makePrivateFolder, readIfPresent, removeIfPresent } from './atomic.ts';
import { isAlive, markOf, pidOf } from './process-mark.ts';

export interface LockHolder {
  readonly pid: number;
  /** What the holder said of itself when it took the lock. */
  readonly note: string;
}

export type LockAttempt = { readonly release: () => void } | { readonly holder: LockHolder };

/** The lock that a minion's or a master's daemon holds for as long as it runs. */
export const daemonLockIn = (dataDir: string): string => join(dataDir, 'daemon.lock');

const TRIES_AGAINST_A_TIE = 5;
const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 5 + Math.random() * 20));

function liveClaims(folder: string): string[] {
  return readdirSync(folder).filter((claim) => {
    if (isAlive(claim.slice(0, claim.indexOf('.')))) return true;
    removeIfPresent(join(folder, claim));
    return false;
  });
}

function describe(folder: string, claim: string): LockHolder {
  return { pid: pidOf(claim), note: readIfPresent(join(folder, claim))?.toString() ?? '' };
}

/**
 * Node has no flock, and lock libraries judge a holder by a timestamp that a busy one fails to renew. So each
 * contender adds a file named for its process, and holds the lock if it then sees no other live one.
 * A process that dies frees the lock at once, and nobody ever has to take a file over.
 */
export async function tryLock(folder: string, note = ''): Promise<LockAttempt> {
  const own = `${markOf(process.pid)}.${Math.random().toString(36).slice(2)}`;
  const release = (): void => removeIfPresent(join(folder, own));
  for (let tries = 1; ; tries++) {
    writeFileSync(join(makePrivateFolder(folder), own), note, { mode: 0o600 });
    const rival = liveClaims(folder).find((claim) => claim !== own);
    if (rival === undefined) return { release };
    release();
    if (tries === TRIES_AGAINST_A_TIE) return { holder: describe(folder, rival) };
    await pause();
  }
}

export function lockHolder(folder: string): LockHolder | undefined {
  const [claim] = liveClaims(makePrivateFolder(folder));
  return claim === undefined ? undefined : describe(folder, claim);
}

/** Waits for the lock for as long as a live process holds it. */
export async function withLock<T>(folder: string, work: () => T | Promise<T>, note = ''): Promise<T> {
  for (;;) {
    const attempt = await tryLock(folder, note);
    if ('release' in attempt) {
      try {
        return await work();
      } finally {
        attempt.release();
      }
    }
    await pause();
  }
}
