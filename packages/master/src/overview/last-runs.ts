import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { JobRequest } from '@saltern/client';
import type { Standing } from '@saltern/console';
import { isTruthy, jidAt } from '@saltern/data';
import type { JobRecords, JobRow } from '@saltern/store';
import { Turns } from '../fleet/turns.ts';
import { jobOfRow } from '../jobs/records.ts';
import { standingOf } from './jobs.ts';

export type Run = { readonly jid: string; readonly standing: Standing; readonly finishedMs: number | null };

const APPLIES_STATES = /^state\.(apply|highstate|sls|sls_id|top|single|high|low|template|template_str|run_request)$/;
const STARTED = ['running', 'silent', 'returned', 'interrupted'];
/** A job's id is made before the job is stored, and perhaps by another master's clock. */
const OVERLAP_MS = 5000;
/** How far back one look goes, in rows of jobs and targets. */
const MOST_ROWS = 250_000;
const ROWS_AT_A_STRETCH = 500;

const isStateRun = ({ calls: [call], compound }: JobRequest): boolean =>
  !compound && call !== undefined && APPLIES_STATES.test(call.fun) && !isTruthy(call.kwargs.get('test'));

/** Each minion's newest state run in the store. After the first look, only new and unsettled jobs are read. */
class LastRuns {
  private readonly runs = new Map<string, Run>();
  private readonly unfinished = new Set<string>();
  private readonly turns = new Turns();
  private readUpTo = '';

  constructor(private readonly records: JobRecords) {}

  current(keepSeconds: number): Promise<ReadonlyMap<string, Run>> {
    return this.turns.take('', async () => {
      const now = Date.now();
      await this.readUnsettled();
      await this.readNew();
      this.readUpTo = jidAt(now - OVERLAP_MS);
      for (const [minion, { finishedMs }] of keepSeconds > 0 ? this.runs : [])
        if (finishedMs !== null && finishedMs < now - keepSeconds * 1000) this.runs.delete(minion);
      return this.runs;
    });
  }

  /** A silent minion's return may come after its job has ended. */
  private async readUnsettled(): Promise<void> {
    const silent = [...this.runs.values()].filter(({ standing }) => standing === 'silent').map(({ jid }) => jid);
    for (const jid of new Set([...this.unfinished, ...silent])) {
      const row = await this.records.find(jid);
      if (row) await this.read(row);
      else this.unfinished.delete(jid);
    }
  }

  private async readNew(): Promise<void> {
    let [rows, pauseAt] = [0, ROWS_AT_A_STRETCH];
    for await (const row of this.records.all()) {
      if (row.jid < this.readUpTo || ++rows > MOST_ROWS) return;
      if (!this.unfinished.has(row.jid) && isStateRun(jobOfRow(row).request)) rows += await this.read(row);
      if (rows < pauseAt) continue;
      pauseAt = rows + ROWS_AT_A_STRETCH;
      // SQLite answers on this thread, so a long look would keep returns waiting.
      await letOthersRun();
    }
  }

  /** Gives the number of the job's targets. */
  private async read({ jid, finished_ms: finishedMs }: JobRow): Promise<number> {
    const targets = await this.records.targetsOf(jid);
    for (const target of targets) {
      const known = this.runs.get(target.minion)?.jid ?? '';
      // One that was taken for silent may turn out never to have started.
      if (known === jid || (known < jid && STARTED.includes(target.condition)))
        this.runs.set(target.minion, { jid, standing: standingOf(target), finishedMs });
    }
    if (finishedMs === null) this.unfinished.add(jid);
    else this.unfinished.delete(jid);
    return targets.length;
  }
}

const BY_STORE = new WeakMap<JobRecords, LastRuns>();

export function lastRunsIn(records: JobRecords, keepSeconds: number): Promise<ReadonlyMap<string, Run>> {
  const lastRuns = BY_STORE.get(records) ?? new LastRuns(records);
  BY_STORE.set(records, lastRuns);
  return lastRuns.current(keepSeconds);
}
