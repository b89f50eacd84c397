import type { Parts, Service } from '../parts.ts';
import { dayOf, THE_MASTER } from './deed.ts';

const [FIRST_SWEEP_MS, SWEEP_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];

/** Records the master's start and end, and removes the days that are older than `audit_keep_days`. */
export const startAuditUpkeep: Service<Parts<'audit' | 'settings' | 'store'>> = async ({ audit, settings, store }) => {
  const { audit_keep_days } = settings;
  const deed = { ...THE_MASTER, kind: 'master', outcome: 'done' } as const;
  audit.note({ ...deed, function: 'master.start', details: { audit_keep_days } });
  let isStopped = false;
  async function sweep(): Promise<void> {
    const firstKept = dayOf(Math.max(Date.now() - audit_keep_days * DAY_MS, 0));
    // The store has logged why it failed.
    while (!isStopped && (await store.audit.removeSome(firstKept).catch(() => false)));
    if (!isStopped) timer = setTimeout(sweep, SWEEP_MS);
  }
  let timer = audit_keep_days > 0 ? setTimeout(sweep, FIRST_SWEEP_MS) : undefined;
  return () => {
    isStopped = true;
    clearTimeout(timer);
    audit.note({ ...deed, function: 'master.stop' });
  };
};
