import { aftermathOf, type JobUpdate, type TargetUpdate } from '@saltern/client';
import { CompactMapping } from '@saltern/codecs';
import type { JobOutcome, MinionOutcome } from '@saltern/orchestration';
import { compareText } from '@saltern/values';

/** Gathers a job's updates into how it ended. An update may come twice. Each read of a minion's `value` may unpack it anew. */
export class JobTally {
  private readonly minions = new Map<string, MinionOutcome>();
  private readonly courses = new Map<string, TargetUpdate>();
  private readonly returns = new CompactMapping();
  private jid?: string;
  private halted?: string;

  take(update: JobUpdate): void {
    if (update.type === 'accepted') {
      this.jid = update.jid;
      for (const minion of [...update.minions, ...(update.leftOut ?? [])])
        this.minions.set(minion, { minion, condition: 'not_connected', failed: true });
    } else if (update.type === 'target') {
      const { returns } = this;
      const { value, ...course } = update;
      const { minion, condition, failed, undo } = course;
      if (value !== undefined) returns.set(minion, value);
      this.minions.set(minion, {
        minion,
        condition,
        failed: failed || undo !== undefined,
        get value() {
          return returns.get(minion);
        },
      });
      this.courses.set(minion, course);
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
