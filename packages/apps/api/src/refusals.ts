import { type Credentials, MasterSocket } from '@saltern/client';
import type { Site } from './app.ts';
import { socketFolderOf } from './master-link.ts';

interface Refusal {
  readonly credentials: Credentials;
  readonly reason: string;
  count: number;
}

const MOST_WAITING = 100;
const REPORT_TIMEOUT_MS = 5000;

const waiting = new Map<string, Refusal>();
let isReporting = false;

/** One at a time, so that a flood which the API turns away does not reach the master by this way. */
async function report({ master }: Site): Promise<void> {
  isReporting = true;
  for (const [key, { credentials, reason, count }] of waiting) {
    waiting.delete(key);
    const signal = AbortSignal.timeout(REPORT_TIMEOUT_MS);
    const socket = new MasterSocket(socketFolderOf(master.sock_dir), { credentials, signal });
    await socket.collect('reportRefusal', { reason, count }).catch(() => {});
  }
  isReporting = false;
}

const reasons = new WeakMap<Error, string>();

/** Marks an error by which the API refuses a request without asking the master. */
export function ownRefusal(error: Error, reason = error.message): Error {
  reasons.set(error, reason);
  return error;
}

/** Tells the audit log, if the error is so marked. */
export function reportRefusal(site: Site, error: Error, address: string, shown?: Credentials): void {
  const reason = reasons.get(error);
  if (reason === undefined) return;
  const credentials: Credentials =
    waiting.size >= MOST_WAITING
      ? { kind: 'none', address: 'several' }
      : shown?.kind === 'token'
        ? shown
        : { kind: 'none', address };
  const key = JSON.stringify([reason, credentials]);
  const refusal = waiting.get(key) ?? { credentials, reason, count: 0 };
  refusal.count++;
  waiting.set(key, refusal);
  if (!isReporting) void report(site);
}
