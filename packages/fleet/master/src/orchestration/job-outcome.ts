import { aftermathOf, type JobUpdate, type TargetUpdate } from '@saltern/client';
import type { JobOutcome, MinionOutcome } from '@saltern/orchestration';
import { compareText } from '@saltern/values';

/** Gathers a job's updates into how it ended. An update may come twice. */
export class JobTally {
  private readonly minions = new Map<string, MinionOutcome>();
  private readonly courses = new Map<string, TargetUpdate>();
  private jid?: string;
  private halted?: string;

  take(update: JobUpdate): void {
    if (update.type === 'accepted') {
      this.jid = update.jid;
      for (const minion of [...update.minions, ...(update.leftOut ?? [])])
        this.minions.set(minion, { minion, condition: 'not_connected', failed: true });
    } else if (update.type === 'target') {
      const { minion, condition, failed, value = this.minions.get(minion)?.value } = update;
      this.minions.set(minion, { minion, condition, failed: failed || update.undo !== undefined, value });
      this.courses.set(minion, update);
    } else if (update.type === 'status' && update.status === 'halted') this.halted = update.reason;
  }

  outcome(): JobOutcome {
    const minions = [...this.minions.values()].sort((left, right) => compareText(left.minion, right.minion));
    const courses = minions.flatMap(({ minion }) => this.courses.get(minion) ?? []);
    const aftermath = aftermathOf(courses).map(
      ([heading, those]) => `${heading}: ${those.map(({ minion }) => minion).join(', ')}`,
    );
    return { jid: this.jid, minions, halted: this.halted, aftermath, isUndone: courses.some(({ undo }) => undo) };
  }
}
