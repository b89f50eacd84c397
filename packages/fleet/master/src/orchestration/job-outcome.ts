import type { JobUpdate } from '@saltern/client';
import type { JobOutcome, MinionOutcome } from '@saltern/orchestration';
import { compareText } from '@saltern/values';

/** Gathers a job's updates into how it ended. An update may come twice. */
export class JobTally {
  private readonly minions = new Map<string, MinionOutcome>();
  private jid?: string;
  private halted?: string;

  take(update: JobUpdate): void {
    if (update.type === 'accepted') {
      this.jid = update.jid;
      for (const minion of [...update.minions, ...(update.leftOut ?? [])])
        this.minions.set(minion, { minion, condition: 'not_connected', failed: true });
    } else if (update.type === 'target') {
      const { minion, condition, failed, value = this.minions.get(minion)?.value } = update;
      this.minions.set(minion, { minion, condition, failed, value });
    } else if (update.type === 'status' && update.status === 'halted') this.halted = update.reason;
  }

  outcome(): JobOutcome {
    const minions = [...this.minions.values()].sort((left, right) => compareText(left.minion, right.minion));
    return { jid: this.jid, minions, halted: this.halted };
  }
}
