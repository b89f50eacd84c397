import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { JobRecords, JobRow } from '@saltern/store';
import { KeyedQueue } from '../fleet/keyed-queue.ts';
import { jobOfRow } from '../jobs/records.ts';
import { targetStatusOf } from './jobs.ts';
import { HIGHSTATE, type Run, StateRuns, scopeOf } from './state-runs.ts';

const STARTED = ['running', 'silent', 'returned', 'interrupted'];
/** A job's end is timed before it is stored, and perhaps by another master's clock. */
const OVERLAP_MS = 5000;
const ROWS_AT_A_STRETCH = 500;

/** The state run that stands for each minion. After the first look, only new and unsettled jobs are read. */
class LastRuns {
  private readonly minions = new Map<string, StateRuns>();
  /** The job of the newest highstate that each minion has returned from. */
  readonly highstates = new Map<string, string>();
  private readonly queue = new KeyedQueue();
  private lookedAtMs?: number;

  constructor(private readonly records: JobRecords) {}

  current(keepSeconds: number): Promise<ReadonlyMap<string, Run>> {
    return this.queue.take('', async () => {
      const now = Date.now();
      await this.readAll(this.lookedAtMs === undefined ? this.records.all() : this.changedSince(this.lookedAtMs));
      this.lookedAtMs = now;
      for (const { minion, jid, ...ending } of await this.records.failedHighstates())
        this.runsOf(minion).note(HIGHSTATE, jid, {
          jid,
          standing: targetStatusOf({ ...ending, failed: 1 }),
          finishedMs: 0,
        });
      const shown = new Map<string, Run>();
      for (const [minion, runs] of this.minions) {
        const run = runs.shown(keepSeconds > 0 ? now - keepSeconds * 1000 : 0);
        if (run) shown.set(minion, run);
      }
      return shown;
    });
  }

  /** By their ends, since a job that a minion started by itself is stored long after the time in its id. */
  private async *changedSince(lookedAtMs: number): AsyncGenerator<JobRow> {
    yield* await this.records.unfinished();
    // A silent minion's return may come after its job has ended.
    const silent = [...this.minions.values()].flatMap((runs) => runs.silentJobs());
    for (const jid of new Set([...silent, ...(await this.records.endedSince(lookedAtMs - OVERLAP_MS))])) {
      const row = await this.records.find(jid);
      if (row) yield row;
    }
  }

  private async readAll(jobs: AsyncIterable<JobRow>): Promise<void> {
    let [rows, pauseAt] = [0, ROWS_AT_A_STRETCH];
    for await (const row of jobs) {
      rows += 1 + (await this.read(row));
      if (rows < pauseAt) continue;
      pauseAt = rows + ROWS_AT_A_STRETCH;
      // SQLite answers on this thread, so a long look would keep returns waiting.
      await letOthersRun();
    }
  }

  /** Gives the number of targets that it read. */
  private async read(row: JobRow): Promise<number> {
    const { jid, parent, finished_ms: finishedMs } = row;
    const scope = parent === null ? scopeOf(jobOfRow(row).request) : undefined;
    if (scope === undefined) return 0;
    const targets = await this.records.targetsOf(jid);
    for (const target of targets) {
      const hasApplied = STARTED.includes(target.condition) && !target.previewed;
      const run = hasApplied ? { jid, standing: targetStatusOf(target), finishedMs } : undefined;
      this.runsOf(target.minion).note(scope, jid, run);
      const isLast = scope === HIGHSTATE && jid > (this.highstates.get(target.minion) ?? '');
      if (isLast && hasApplied && target.condition === 'returned') this.highstates.set(target.minion, jid);
    }
    return targets.length;
  }

  private runsOf(minion: string): StateRuns {
    const runs = this.minions.get(minion) ?? new StateRuns();
    this.minions.set(minion, runs);
    return runs;
  }
}

const BY_STORE = new WeakMap<JobRecords, LastRuns>();

/** As of the latest `lastRunsIn`, and with those whose jobs have expired. */
export async function lastHighstatesIn(records: JobRecords): Promise<ReadonlyMap<string, string>> {
  const last = new Map(BY_STORE.get(records)?.highstates);
  for (const { minion, jid } of await records.lastHighstates())
    if (jid > (last.get(minion) ?? '')) last.set(minion, jid);
  return last;
}

export function lastRunsIn(records: JobRecords, keepSeconds: number): Promise<ReadonlyMap<string, Run>> {
  const lastRuns = BY_STORE.get(records) ?? new LastRuns(records);
  BY_STORE.set(records, lastRuns);
  return lastRuns.current(keepSeconds);
}
