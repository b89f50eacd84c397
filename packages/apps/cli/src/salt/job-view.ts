import { isAtWork, type JobAccepted, type JobStatus, type JobUpdate, type TargetUpdate } from '@saltern/client';
import type { Mapping } from '@saltern/values';
import { causeIn } from './state-results.ts';

/** A steady clock. The first use of `performance` would load a dozen of Node's modules. */
export const nowMs = (): number => process.uptime() * 1000;

export type MinionView = Omit<TargetUpdate, 'type' | 'value'> & {
  /** Of a return that is a failure. */
  readonly cause?: string;
  /** The state that it last said it was at. */
  readonly progress?: string;
  /** What its health check said when it failed. */
  readonly unhealthy?: string;
  /** What went wrong with its drain, undo or restore. */
  readonly setback?: string;
  readonly since?: number;
};

export const hasReturn = ({ retcode }: MinionView): boolean => retcode !== undefined;
export const isMissing = ({ condition }: MinionView): boolean =>
  condition === 'not_connected' || condition === 'silent';
export const isBusy = ({ hold }: MinionView): boolean => isAtWork(hold);

/** What a command knows of a job, from the updates so far. An update that comes twice changes nothing. */
export class JobView {
  readonly minions = new Map<string, MinionView>();
  readonly jid: string;
  status: JobStatus = 'running';
  reason?: string;

  constructor(
    readonly accepted: JobAccepted,
    /** Where to keep the returns, for a command that needs them at the end. */
    readonly returns?: Mapping,
  ) {
    this.jid = accepted.jid ?? '';
    for (const minion of accepted.minions) this.minions.set(minion, { minion, condition: 'waiting', failed: false });
  }

  those(test: (minion: MinionView) => boolean): MinionView[] {
    return [...this.minions.values()].filter(test);
  }

  take(update: JobUpdate): void {
    if (update.type === 'status') [this.status, this.reason] = [update.status, update.reason];
    else if (update.type === 'wave') {
      for (const minion of update.minions) this.change(minion, { condition: 'offered', hold: 'job' });
    } else if (update.type === 'progress')
      this.change(update.minion, { progress: `${update.done}/${update.total} ${update.state}` });
    else if (update.type === 'unhealthy') this.change(update.minion, { unhealthy: update.said });
    else if (update.type === 'setback') this.change(update.minion, { setback: update.said });
    else if (update.type === 'target') {
      const { value, ...facts } = update;
      const { minion, retcode } = facts;
      if (retcode !== undefined && this.minions.has(minion)) this.returns?.set(minion, value ?? null);
      const cause = retcode ? { cause: causeIn(value, retcode) } : undefined;
      this.change(minion, { hold: undefined, isDrained: false, undo: undefined, ...facts, ...cause });
    }
  }

  private change(minion: string, change: Partial<MinionView>): void {
    const old = this.minions.get(minion);
    if (old)
      this.minions.set(minion, {
        ...old,
        ...change,
        since: old.since ?? (change.hold ? nowMs() : undefined),
      });
  }
}
